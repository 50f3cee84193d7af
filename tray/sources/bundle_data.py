"""What a server has written into its bundle's own folder, which must outlive an update.

Many keep their data beside their code. A record of what was unpacked tells the two apart.
"""

import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tray.catalog.stored import StoredFile

FORMAT = 1
RECORD = ".mcp-tray-unpacked.json"
#: For a file that both the server and the update have changed: the server's version.
SET_ASIDE = ".before-update"
#: Made by a runtime for one version in one place, and made again when missing.
_REMADE = {".venv", "venv", "node_modules", "__pycache__", "uv.lock", RECORD}
_CHUNK_BYTES = 1 << 20


def record(bundle: zipfile.ZipFile, folder: Path) -> None:
    _record_in(folder).save({_key(it.filename): it.CRC for it in bundle.infolist()})


def carry_over(old: Path, new: Path) -> list[str]:
    """Move the server's own files, once it has stopped. Returns those that were set aside."""
    before, after = (_record_in(it).load() or {} for it in (old, new))
    aside = []
    for path in _files_in(old):
        name = path.relative_to(old).as_posix()
        if name in before and (path.is_symlink() or _checksum(path) == before[name]):
            continue
        target = new / name
        if name in after and after[name] != before.get(name):
            target = target.with_name(target.name + SET_ASIDE)
            aside.append(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    return aside


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in list(os.scandir(folder)):
        if entry.name in _REMADE or entry.name.endswith(".egg-info"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(Path(entry))
        elif entry.is_file(follow_symlinks=False) or entry.is_symlink():
            yield Path(entry)


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            value = zlib.crc32(chunk, value)
    return value


def _key(name: str) -> str:
    return Path(name.replace("\\", "/")).as_posix()


def _record_in(folder: Path) -> StoredFile[dict[str, int]]:
    return StoredFile(folder / RECORD, dict[str, int], FORMAT)
