"""A file or a folder on this computer: a script, a program, a project, or saved settings."""

import os
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tray.catalog.definition import Definition, anchored
from tray.sources import snippet
from tray.sources.drafts import Draft
from tray.sources.names import name_for
from tray.sources.project_files import read_project_file
from tray.sources.python_script import PROJECT_DEPTH, Way, project_way, script_way
from tray.system.errors import Refusal

TSX = "tsx@4"

_JAVASCRIPT = (".js", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_PROJECT_FILES = ("package.json", "pyproject.toml", "Cargo.toml")
_USUAL_SCRIPTS = tuple(
    f"{folder}{stem}{suffix}"
    for folder in ("", "src/")
    for stem in ("server", "mcp_server", "main", "index", "app", "__main__")
    for suffix in (".py", ".js", ".mjs", ".ts")
)
# A script's first line, ELF, and Mach-O for one processor or several.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_WINDOWS_PROGRAMS = (".exe", ".com", ".cmd", ".bat")


class _Package(msgspec.Struct):
    bin: str | dict[str, str] = ""
    main: str = ""
    dependencies: dict[str, object] = {}


def read_local(path: Path) -> list[Draft]:
    try:
        if path.name in _PROJECT_FILES and path.is_file():
            path = path.parent
        elif path.suffix == ".rs":
            path = _nearest(path, "Cargo.toml") or path.parent
        if not path.is_dir() and not path.is_file():
            raise Refusal(f"There is no file or folder {path}.")
        ways = _folder_ways(path) if path.is_dir() else list(filter(None, [_file_way(path)]))
        if not ways:
            return _saved_snippet(path)
    except OSError as error:
        raise Refusal(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    return [_draft(way, way.words[0] if len(ways) > 1 else str(path)) for way in ways]


def _draft(way: Way, named_after: str) -> Draft:
    definition = Definition(name=name_for(named_after), command=way.words[0], args=way.words[1:])
    return Draft(definition, watchable=way.watchable, notes=way.notes)


def _saved_snippet(path: Path) -> list[Draft]:
    try:
        with path.open("rb") as file:
            drafts = snippet.read_snippet(snippet.text_in(file))
    except Refusal as refusal:
        raise Refusal(f"{path.name} cannot be added. {refusal}") from refusal
    return [replace(it, definition=anchored(it.definition, str(path.parent))) for it in drafts]


def _file_way(path: Path) -> Way | None:
    suffix, itself = path.suffix.lower(), (str(path),)
    if suffix in (".py", ".pyw"):
        return script_way(path)
    if suffix in _JAVASCRIPT + _TYPESCRIPT:
        return _node_way(path)
    if suffix == ".jar":
        return Way(("java", "-jar", *itself), itself)
    with path.open("rb") as file:
        start = file.read(4)
    if suffix in _WINDOWS_PROGRAMS or start.startswith(_PROGRAM_STARTS):
        can_run = os.access(path, os.X_OK)
        return Way(itself, itself, () if can_run else ("The file is not yet allowed to run.",))
    return Way(("sh", *itself), itself) if suffix == ".sh" else None


def _folder_ways(folder: Path) -> list[Way]:
    if (folder / "Cargo.toml").is_file():
        return _cargo_ways(folder)
    package = _package(folder)
    programs = [package.bin] if isinstance(package.bin, str) else package.bin.values()
    declared = [Path(os.path.normpath(folder / it)) for it in (*programs, package.main) if it]
    if entry := next((it for it in declared if it.is_file()), None):
        return [_node_way(entry)]
    if way := project_way(folder):
        return [way]
    scripts = [folder / it for it in _USUAL_SCRIPTS if (folder / it).is_file()]
    if not scripts and len(only := list(folder.glob("*.py"))) == 1:
        scripts = only
    if scripts and (way := _file_way(scripts[0])):
        return [way]
    if declared:
        raise Refusal(f"{declared[0]} does not exist yet. Build the project, and add it again.")
    raise Refusal(f"No server was found in {folder}. Choose its script or its program instead.")


def _node_way(script: Path) -> Way:
    project = _nearest(script, "package.json")
    installed = [it / "node_modules" for it in script.parents if (it / "node_modules").is_dir()]
    notes: tuple[str, ...] = ()
    if project and not installed and _package(project).dependencies:
        notes = (f"Its packages are not installed yet. Run “npm install” in {project}.",)
    runner: tuple[str, ...] = ("node",)
    if script.suffix.lower() in _TYPESCRIPT:
        own = (path for it in installed if (path := it / "tsx/dist/cli.mjs").is_file())
        runner = next((("node", str(path)) for path in own), ("npx", "-y", TSX))
        # tsx would look for it in the client's folder.
        if configured := _nearest(script, "tsconfig.json"):
            runner += ("--tsconfig", str(configured / "tsconfig.json"))
    is_in_project = project and project != Path.home()
    return Way((*runner, str(script)), (str(script.parent if is_in_project else script),), notes)


def _package(folder: Path) -> _Package:
    return read_project_file(folder / "package.json", _Package)


class _Named(msgspec.Struct):
    name: str = ""


class _Crate(msgspec.Struct):
    package: _Named | None = None
    bin: list[_Named] = []


def _cargo_ways(folder: Path) -> list[Way]:
    """The binary, and not `cargo run`, which would compile while a client waits."""
    crate = read_project_file(folder / "Cargo.toml", _Crate)
    if not crate.package:
        raise Refusal(f"{folder} is a workspace. Choose the folder of the server's own package.")
    names = [crate.package.name, *(it.name for it in crate.bin)]
    names += sorted(it.stem for it in folder.glob("src/bin/*"))
    roots = (folder, *folder.parents[:PROJECT_DEPTH])
    suffix = ".exe" if sys.platform == "win32" else ""
    ways = []
    for name in dict.fromkeys(names):
        places = (
            root / "target" / profile / (name + suffix)
            for root in roots
            if (root / "Cargo.toml").is_file()
            for profile in ("release", "debug")
        )
        if built := [it for it in places if it.is_file()]:
            newest = (str(max(built, key=os.path.getmtime)),)
            ways.append(Way(newest, newest))
    if not ways:
        raise Refusal(f"It has not been built yet. Run “cargo build --release” in {folder} first.")
    return ways


def _nearest(path: Path, name: str) -> Path | None:
    return next((it for it in path.parents[:PROJECT_DEPTH] if (it / name).is_file()), None)
