"""A bundle's zip file: nothing in it may leave its folder, or be larger than the limit."""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from tray.sources import bundle_data
from tray.sources.drafts import Archive
from tray.system.errors import Refusal

MANIFEST = "manifest.json"
MAX_BYTES = 2 << 30
MAX_FILES = 200_000
MAX_MANIFEST_BYTES = 4 << 20
MAX_LINK_BYTES = 4096
CHUNK_BYTES = 1 << 20

#: Is told the fraction that is done, and may raise to stop the work.
Report = Callable[[float], None]

# A drive, a root or a step up. Windows drops dots and spaces from the end of a name.
_LEAVES = re.compile(r"^[A-Za-z]:|^/|(?:^|/)\.\.[. ]*(?:/|$)")
# zipfile bounds the output of no other method while it reads.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def survey(path: str) -> tuple[Archive, bytes, set[str]]:
    """Its manifest and the names of its files, with nothing unpacked."""
    with _opened(path) as (bundle, manifest):
        names = {_name(entry) for entry in bundle.infolist() if not entry.is_dir()}
    return Archive(path, hashlib.sha256(manifest).hexdigest()), manifest, names


def unpack(archive: Archive, folder: Path, program: str, report: Report) -> None:
    """Into a new folder: all of it, or nothing. If `program` is in it, that is allowed to run."""
    with _opened(archive.path) as (bundle, manifest):
        if hashlib.sha256(manifest).hexdigest() != archive.digest:
            raise Refusal("The bundle has changed since it was read. Choose it again.")
        if folder.exists():
            raise Refusal("This bundle has been added already.")
        folder.mkdir(parents=True)
        try:
            _write_files(bundle, folder, Path(program), report)
            bundle_data.record(bundle, folder)
            _write_links(bundle, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


@contextlib.contextmanager
def _opened(path: str) -> Iterator[tuple[zipfile.ZipFile, bytes]]:
    try:
        with zipfile.ZipFile(path) as bundle:
            _check(bundle)
            yield bundle, bundle.read(MANIFEST)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise Refusal("The file is not a bundle, or is damaged. Download it again.") from error
    except OSError as error:
        raise Refusal(f"The bundle cannot be unpacked: {error.strerror}.") from error


def _check(bundle: zipfile.ZipFile) -> None:
    entries = bundle.infolist()
    if len(entries) > MAX_FILES:
        raise Refusal(f"The bundle has more than {MAX_FILES:,} files.")
    # zipfile never gives more of an entry than the size that it declares.
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise Refusal(f"The bundle would be larger than {MAX_BYTES >> 30} GiB when unpacked.")
    for entry in entries:
        if _LEAVES.search(_name(entry)):
            raise _leaves(entry)
        if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
            raise Refusal("The bundle is encrypted, or is not packed as bundles are.")
        if _is_link(entry):
            target = os.path.join(os.path.dirname(_name(entry)), _target(bundle, entry))
            if _LEAVES.search(os.path.normpath(target).replace("\\", "/")):
                raise _leaves(entry)
    if MANIFEST not in bundle.NameToInfo:
        raise Refusal(f"The file is not a bundle: it has no {MANIFEST} at its top.")
    if bundle.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise Refusal(f"The bundle's {MANIFEST} is larger than {MAX_MANIFEST_BYTES >> 20} MiB.")


def _write_files(bundle: zipfile.ZipFile, folder: Path, program: Path, report: Report) -> None:
    entries = [entry for entry in bundle.infolist() if not _is_link(entry)]
    total, done = sum(entry.file_size for entry in entries), 0
    for entry in entries:
        report(done / total)
        path = folder / _name(entry)
        (path if entry.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
        if entry.is_dir():
            continue
        with bundle.open(entry) as source, path.open("wb") as file:
            while chunk := source.read(CHUNK_BYTES):
                done += file.write(chunk)
                report(done / total)
        # A bundle that was packed on Windows has no modes.
        if entry.external_attr >> 16 & 0o111 or path == program:
            path.chmod(0o700)


def _write_links(bundle: zipfile.ZipFile, folder: Path) -> None:
    """After the files, so that nothing is written through one. Links may lead through links."""

    def check(entry: zipfile.ZipInfo, path: Path) -> None:
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise _leaves(entry)

    links = [(entry, folder / _name(entry)) for entry in bundle.infolist() if _is_link(entry)]
    for entry, path in links:
        check(entry, path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(_target(bundle, entry))
    for entry, path in links:
        check(entry, path)


def _name(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/")


def _is_link(entry: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(entry.external_attr >> 16)


def _target(bundle: zipfile.ZipFile, link: zipfile.ZipInfo) -> str:
    with bundle.open(link) as file:
        return file.read(MAX_LINK_BYTES).decode()


def _leaves(entry: zipfile.ZipInfo) -> Refusal:
    return Refusal(f"The bundle is unsafe: its entry {entry.filename!r} leads out of its folder.")
