"""Makes one file of a hand-in, for an arena to keep."""

from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from stat import S_IFLNK, S_IFREG
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from arena.files.text import explained, source_name
from arena.marking.intake.delivery import files_in, is_one_file
from arena.marking.intake.unpacking import TOO_LARGE_WITH_MODULES, unpack_hand_in
from arena.storage.accounts.uploads import Upload
from engine import InputError


def pack(path: Path, notes: list[str]) -> tuple[Upload, str]:
    """The upload, less the litter that marking leaves out, and its `file_hash`."""
    with ExitStack() as stack, TemporaryDirectory(prefix="arena-") as scratch:
        files, data = files_in(path, stack), BytesIO()
        with explained(source_name(path)):
            if not files:
                raise InputError("it has no files")
            file_hash = unpack_hand_in(files, Path(scratch, "files"), notes)
        if is_one_file(path):
            return Upload(path.name, path.read_bytes()), file_hash
        with ZipFile(data, "w") as archive:
            for file in files:
                if TOO_LARGE_WITH_MODULES in notes and "node_modules" in file.parts:
                    continue
                member, mode = ZipInfo(file.path), 0o755 if file.is_program else 0o644
                member.external_attr = ((S_IFREG if file.is_plain else S_IFLNK) | mode) << 16
                member.compress_type = ZIP_DEFLATED
                with archive.open(member, "w") as copy:
                    if source := file.is_plain and file.open():
                        with source:
                            copyfileobj(source, copy)
        return Upload("bot.zip", data.getvalue()), file_hash
