"""What all tables of arena.toml share."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A key's docstring is its comment in the file that `arena init` writes."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, use_attribute_docstrings=True
    )

    def seen_from(self, folder: Path) -> Self:
        """With its paths made absolute."""
        paths = {name: value for name, value in self if isinstance(value, Path)}
        return self.model_copy(
            update={name: (folder / path.expanduser()).absolute() for name, path in paths.items()}
        )
