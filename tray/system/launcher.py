"""Our entry in the system's menu, for an installation that came without one."""

import contextlib
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tray.system.errors import Refusal
from tray.system.files import write_atomically
from tray.system.program import WINDOWED_PROGRAM

APP_NAME = "MCP Tray"
SUMMARY = "Run local MCP servers and add them to your AI clients"
BUNDLE_ID = "app.mcp-tray"
#: Not the real app's, which may be in the same place and must never be taken for a launcher.
LAUNCHER_ID = f"{BUNDLE_ID}.launcher"

_PLAIN_WORD = re.compile(r"[\w/.,:=+@%-]+")


def desktop_entry(command: list[str]) -> str:
    """The text of a freedesktop.org `.desktop` file."""
    if "%" in command[0] or "=" in command[0]:
        # The specification bars `=` there, and GLib looks for the program before it undoes `%%`.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    return (
        "[Desktop Entry]\n"
        "Type=Application\n"
        f"Name={APP_NAME}\n"
        f"Comment={SUMMARY}\n"
        f"Exec={' '.join(map(_exec_word, command))}\n"
        "Icon=mcp-tray\n"
        "Terminal=false\n"
        "Categories=Utility;\n"
        "Keywords=MCP;AI;Claude;Cursor;\n"
        "StartupWMClass=mcp-tray\n"
    )


def _exec_word(word: str) -> str:
    """Quoted as an argument, and then escaped as any value is."""
    if not _PLAIN_WORD.fullmatch(word):
        word = '"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"'
    escapes = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": "%%"}
    return word.translate(str.maketrans(escapes))


def bundle_facts(identifier: str) -> dict[str, object]:
    """For the Info.plist of a macOS app."""
    return {
        "CFBundleName": APP_NAME,
        "CFBundleIdentifier": identifier,
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": WINDOWED_PROGRAM,
        "CFBundleIconFile": "app.icns",
        "NSHighResolutionCapable": True,
    }


def launcher_path(platform: str = sys.platform) -> Path:
    if platform == "win32":
        menu = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs")
        return menu / f"{APP_NAME}.lnk"
    if platform == "darwin":
        return Path.home() / "Applications" / f"{APP_NAME}.app"
    data = os.environ.get("XDG_DATA_HOME", "")
    folder = Path(data) if os.path.isabs(data) else Path.home() / ".local" / "share"
    return folder / "applications" / "mcp-tray.desktop"


def add_launcher(command: list[str], icons: Path, platform: str = sys.platform) -> Path:
    """Icons are copied where they can be, since ours move when Python is upgraded."""
    with _changing(platform) as path:
        if platform == "win32":
            _write_shortcut(path, command, icons / "app.ico")
        elif platform == "darwin":
            contents = path / "Contents"
            write_atomically(contents / "Info.plist", plistlib.dumps(bundle_facts(LAUNCHER_ID)))
            write_atomically(contents / "Resources" / "app.icns", (icons / "app.icns").read_bytes())
            script = contents / "MacOS" / WINDOWED_PROGRAM
            write_atomically(script, f"#!/bin/sh\nexec {shlex.join(command)}\n".encode())
            script.chmod(0o700)
        else:
            write_atomically(_themed_icon(path), (icons / "app.svg").read_bytes())
            write_atomically(path, desktop_entry(command).encode())
    return path


def remove_launcher(platform: str = sys.platform) -> Path | None:
    """None if there was none."""
    with _changing(platform) as path:
        if not path.exists():
            return None
        if platform == "darwin":
            shutil.rmtree(path)
        else:
            path.unlink()
        if path.suffix == ".desktop":
            _themed_icon(path).unlink(missing_ok=True)
    return path


@contextlib.contextmanager
def _changing(platform: str) -> Iterator[Path]:
    path = launcher_path(platform)
    try:
        facts = path / "Contents" / "Info.plist"
        if facts.exists() and LAUNCHER_ID.encode() not in facts.read_bytes():
            raise Refusal(f"{path} is an app and not a launcher, so it was left as it is.")
        yield path
    except OSError as error:
        raise Refusal(f"{path} cannot be changed: {error.strerror or error}.") from error


def _themed_icon(entry: Path) -> Path:
    return entry.parents[1] / "icons" / "hicolor" / "scalable" / "apps" / "mcp-tray.svg"


def _write_shortcut(path: Path, command: list[str], icon: Path) -> None:
    import pythoncom  # type: ignore[import-untyped]
    from win32com.shell import shell  # type: ignore[import-untyped]

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        link = pythoncom.CoCreateInstance(
            shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
        )
        link.SetPath(command[0])
        link.SetArguments(subprocess.list2cmdline(command[1:]))
        link.SetWorkingDirectory(str(Path.home()))
        link.SetDescription(SUMMARY)
        link.SetIconLocation(str(icon), 0)
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), True)
    except pythoncom.com_error as error:
        raise OSError(error.hresult, error.strerror) from error
