"""The parts of the manual whose examples the tests run."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def section(page, heading):
    """The text from a second-level heading to the next."""
    text = (DOCS / page).read_text("utf-8")
    return re.search(rf"^## {heading}\n.*?(?=^## |\Z)", text, re.DOTALL | re.MULTILINE)[0]


def python_blocks(text):
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


# These two parts of the workshop need more than the quick tests have, so each is run apart.
WALK_THROUGH = section("workshop.md", "From a weak bot to a better one")
NOTEBOOKS = section("workshop.md", "Notebooks")
