"""Set MCP Tray up from this checkout and run it. It needs only Python.

    python3 packaging/start.py                open the app
    python3 packaging/start.py test [ARG…]    run the tests
    python3 packaging/start.py COMMAND …      any command of `mcp-tray`

Each step leaves a stamp in `.venv`, so a second run goes straight through.
"""

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGING = ROOT / "packaging"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
NPM_PACKAGES = ["@modelcontextprotocol/server-everything@2026.8.31"]

# What Qt's wheel expects of a Linux system: each library, and its package on Debian and Ubuntu.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libX11.so.6": "libx11-6",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: "str | Path") -> None:
    if subprocess.call([str(part) for part in command], stdout=sys.stderr):
        sys.exit("Set-up failed at: " + " ".join(map(str, command)))


def once(step: str, inputs: "list[str | Path]", commands: "list[list[str | Path]]") -> None:
    """Run the commands unless they have already succeeded with these inputs."""
    texts = [it.read_text("utf-8") if isinstance(it, Path) else it for it in inputs]
    digest = hashlib.sha256(repr([str(ROOT), *texts]).encode()).hexdigest()
    stamp = VENV / f"{step}.stamp"
    if not stamp.exists() or stamp.read_text() != digest:
        say(f"Installing the {step}…")
        for command in commands:
            run(*command)
        stamp.write_text(digest)


def is_loadable(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_from_system(packages: "list[str]") -> None:
    """As root, do it. Otherwise offer to, and go on either way: not every desktop needs all."""
    if not packages:
        return
    say("MCP Tray needs these system packages (by their Debian names): " + " ".join(packages))
    if not shutil.which("apt-get"):
        say("Install them with your system's package manager if the app does not open.")
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not (sys.stdin.isatty() and agrees("Install them now with sudo? [Y/n] ")):
        say("To install them: " + " ".join(sudo + install))
        return
    subprocess.call([*sudo, "apt-get", "update", "-qq"], stdout=sys.stderr)
    run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *install)


def agrees(question: str) -> bool:
    return input(question).strip().lower() in ("", "y", "yes")


def missing_for_qt() -> "list[str]":
    missing = [package for library, package in QT_LIBRARIES.items() if not is_loadable(library)]
    return missing if any(Path("/usr/share/fonts").glob("*/*")) else [*missing, "fonts-dejavu-core"]


def make_environment() -> None:
    if PYTHON.exists() and any(PYTHON.parent.glob("pip*")):
        return
    if sys.platform == "linux" and not importlib.util.find_spec("ensurepip"):
        install_from_system(["python3-venv"])  # Debian ships Python without it.
    run(sys.executable, "-m", "venv", "--clear", VENV)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the one file that an old Python runs
        sys.exit("MCP Tray needs Python 3.11 or later.")
    is_test = arguments[:1] == ["test"]
    if sys.platform == "linux" and (is_test or not arguments):
        install_from_system(missing_for_qt())
    make_environment()
    pip: list[str | Path] = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    pins = PACKAGING / "requirements.txt"
    once(
        "app",
        [pins, ROOT / "pyproject.toml"],
        [[*pip, "-r", pins], [*pip, "--no-deps", "--no-build-isolation", "-e", ROOT]],
    )
    if not is_test:
        return subprocess.call([str(PYTHON), "-I", "-m", "tray", *arguments])
    pins = PACKAGING / "requirements-test.txt"
    once("test tools", [pins], [[*pip, "-r", pins]])
    if npm := shutil.which("npm"):
        quietly = ["--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
        command: list[str | Path] = [npm, "install", *quietly, "--prefix", VENV, *NPM_PACKAGES]
        once("test servers", [*NPM_PACKAGES], [command])
    return subprocess.call([str(PYTHON), "-m", "pytest", "-n", "3", *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
