"""Opening a client's file for the user, at a line where an installed editor can be told one."""

import os
import shutil

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from tray.ui.engine import EngineLink
from tray.ui.widgets import Button

_GOTO = ("--goto", "{path}:{line}")
_SUFFIX = ("{path}:{line}",)
_PLUS = ("+{line}", "{path}")

#: In order of preference. An app started from the Dock or the Start menu has few of them on PATH.
EDITORS = {
    "code": _GOTO,
    "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code": _GOTO,
    "${LOCALAPPDATA}/Programs/Microsoft VS Code/Code.exe": _GOTO,
    "cursor": _GOTO,
    "/Applications/Cursor.app/Contents/Resources/app/bin/cursor": _GOTO,
    "${LOCALAPPDATA}/Programs/cursor/Cursor.exe": _GOTO,
    "codium": _GOTO,
    "/Applications/Zed.app/Contents/MacOS/cli": _SUFFIX,
    "subl": _SUFFIX,
    "${PROGRAMFILES}/Notepad++/notepad++.exe": ("-n{line}", "{path}"),
    "kate": ("--line", "{line}", "{path}"),
    "gedit": _PLUS,
}


def open_file(link: EngineLink, path: str, line: int = 0) -> None:
    for name, arguments in EDITORS.items() if os.path.isfile(path) else ():
        program = shutil.which(os.path.expandvars(name))
        # Windows runs a batch file through its shell, which would read the path as commands.
        if program and not program.lower().endswith((".cmd", ".bat")):
            words = [each.format(path=path, line=max(line, 1)) for each in arguments]
            if QProcess.startDetached(program, words)[0]:
                return
    existing = filter(os.path.exists, (path, os.path.dirname(path)))
    if not any(QDesktopServices.openUrl(QUrl.fromLocalFile(each)) for each in existing):
        link.refused.emit(f"{path} could not be opened.")


def open_button(link: EngineLink, path: str, line: int = 0) -> Button:
    text = f"Open at line {line}" if line else "Open the file"
    return Button(text, lambda: open_file(link, path, line), tip=path)
