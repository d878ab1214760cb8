"""`init`: the settings of a new arena."""

from pathlib import Path

from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Data
from arena.files.text import source_name, write_private
from arena.settings.config import CONFIG_FILE
from arena.settings.config_template import commented_config
from engine import InputError

app = Commands()


@app.command(epilog="Example: arena init --data arena-data")
def init(data: Data = Path("arena-data")) -> None:
    """Write DIR/arena.toml, with every setting explained. DIR is arena-data unless given."""
    path = data / CONFIG_FILE
    if path.exists():
        raise InputError(f"{source_name(path)}: it is there already; edit it, or delete it first")
    write_private(path, commented_config())
    print(f"Wrote {path}. Edit it if you wish, and then:\n\n  arena serve --data {data}")
