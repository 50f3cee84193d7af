"""Choosing the environment for a Python script or project, from its files alone."""

import ast
import re
import sys
import warnings
from pathlib import Path

import msgspec

from tray.sources.project_files import read_project_file

#: How far above a script its project may lie, as in src/package/server.py.
PROJECT_DEPTH = 3
SDK_1 = "mcp<2"
PYTHON_IN_ENVIRONMENT = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
#: Of a script's own modules, and of each, this much is searched for imports.
MAX_MODULES = 200
MAX_SOURCE_BYTES = 1 << 20

# Without these uv would use, and change, whatever project the client happens to be in.
_UV_RUN = ("uv", "run", "--no-project", "--isolated")
# The package for each import that we are sure of. A guess could install a stranger's code.
_PACKAGES = {
    name: name
    for name in (
        *("aiofiles", "aiohttp", "anyio", "boto3", "click", "fastapi", "fastmcp", "httpx"),
        *("lxml", "mcp", "numpy", "openai", "pandas", "psutil", "pydantic", "requests", "rich"),
        *("sqlalchemy", "starlette", "typer", "typing_extensions", "uvicorn"),
    )
} | {"bs4": "beautifulsoup4", "dotenv": "python-dotenv", "PIL": "pillow", "yaml": "pyyaml"}
_INLINE_METADATA = re.compile(rb"^(?:\xef\xbb\xbf)?# /// script\s*$", re.MULTILINE)
# The second SDK has neither the module nor the low-level server's decorators.
_OLD_DECORATOR = re.compile(rb"^\s*+@\w+\.(?:list_tools|call_tool)\(", re.MULTILINE)
_OLD_IMPORTS = ("mcp.server.fastmcp", "mcp.server.FastMCP")


class Way(msgspec.Struct, frozen=True):
    """How to run a local file."""

    words: tuple[str, ...]
    watchable: tuple[str, ...]
    notes: tuple[str, ...] = ()


class _Project(msgspec.Struct):
    dependencies: list[str] = []
    scripts: dict[str, str] = {}


class _ProjectFile(msgspec.Struct):
    project: _Project = msgspec.field(default_factory=_Project)


def script_way(script: Path) -> Way:
    sources, imports = _survey(script)
    watchable = tuple(map(str, sources))
    folders = script.parents[:PROJECT_DEPTH]
    for folder in folders:
        if python := _own_python(folder):
            return Way((str(python), str(script)), watchable)
    is_old = any(name.startswith(_OLD_IMPORTS) for name in imports) or (
        any(name.startswith("mcp.") for name in imports)
        and any(map(_OLD_DECORATOR.search, sources.values()))
    )
    options = ["--with", SDK_1] if is_old else []
    notes = ["It is written for version 1 of the MCP library, and gets that."] if is_old else []
    if _INLINE_METADATA.search(sources[script]):
        return Way(("uv", "run", *options, "--script", str(script)), watchable, tuple(notes))
    packages = next(filter(None, (_project(it).dependencies for it in folders)), [])
    if not packages and (listed := script.with_name("requirements.txt")).is_file():
        options += ["--with-requirements", str(listed)]
    elif not packages:
        names = {name.partition(".")[0] for name in imports} - sys.stdlib_module_names
        packages = sorted(_PACKAGES[it] for it in names & _PACKAGES.keys())
        if unknown := ", ".join(sorted(names - _PACKAGES.keys())):
            notes.append(
                f"It imports {unknown}. If it needs a package for that, name the package in a "
                "requirements.txt beside the script, and add the script again."
            )
    options += (word for it in packages if not (is_old and it == "mcp") for word in ("--with", it))
    return Way((*_UV_RUN, *options, "python", str(script)), watchable, tuple(notes))


def project_way(folder: Path) -> Way | None:
    """By the program that its pyproject.toml declares."""
    if not (scripts := list(_project(folder).scripts)):
        return None
    program = next((it for it in scripts if "mcp" in it or "server" in it), scripts[0])
    watchable = (str(folder / "src" if (folder / "src").is_dir() else folder),)
    python = _own_python(folder)
    if python and (installed := python.with_name(program + python.suffix)).is_file():
        return Way((str(installed),), watchable)
    return Way((*_UV_RUN, "--with-editable", str(folder), program), watchable)


def _own_python(folder: Path) -> Path | None:
    pythons = (folder / name / PYTHON_IN_ENVIRONMENT for name in (".venv", "venv"))
    return next((python for python in pythons if python.is_file()), None)


def _project(folder: Path) -> _Project:
    return read_project_file(folder / "pyproject.toml", _ProjectFile).project


def _survey(script: Path) -> tuple[dict[Path, bytes], set[str]]:
    """The script and the modules beside it that it uses, and all else that they import."""
    sources: dict[Path, bytes] = {}
    imports: set[str] = set()
    waiting = [script]
    while waiting and len(sources) < MAX_MODULES:
        if (path := waiting.pop()) in sources:
            continue
        with path.open("rb") as file:
            sources[path] = file.read(MAX_SOURCE_BYTES)
        for name in _imports(sources[path]):
            top = script.with_name(name.partition(".")[0])
            own = [it for it in (top.with_suffix(".py"), *top.glob("*.py")) if it.is_file()]
            waiting += own
            if not own:
                imports.add(name)
    return sources, imports


def _imports(source: bytes) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It may be for a newer Python than ours. If it is broken, the test start says where.
        found = re.findall(rb"^(?:from|import) +([A-Za-z_][\w.]*)", source, re.MULTILINE)
        return [name.decode() for name in found]
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names += (f"{node.module}.{alias.name}" for alias in node.names)
    return names
