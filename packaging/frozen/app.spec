# -*- mode: python -*-
"""The one-folder build: a console program and a windowed one that share their libraries."""

import sys
from pathlib import Path

import uv
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))

from tray import __version__
from tray.system.launcher import APP_NAME, BUNDLE_ID, bundle_facts
from tray.system.program import CONSOLE_PROGRAM, WINDOWED_PROGRAM

ICONS = ROOT / "resources" / "icons"
# Python's own needs, whose names differ between distributions. Qt's come from the system, as they
# do for the wheel: an old copy of libstdc++ or GLib would break the desktop's drivers.
LINUX_LIBRARIES = ["libssl*", "libcrypto*", "libffi*", "libsqlite3*", "liblzma*", "libbz2*"]
# Plug-ins for devices, and those that would bring in Qt Quick, GTK or Qt's networking.
UNUSED_IN_QT = (
    *("egldeviceintegrations", "generic", "translations", "qeglfs", "qlinuxfb", "qvnc"),
    *("qvkkhrdisplay", "qminimal", "qgtk3", "virtualkeyboard", "qpdf", "EglFS", "EglFs"),
    "opengl32sw",
)

ours = [
    path.relative_to(ROOT)
    for package in ("tray", "servers", "resources")
    for path in sorted((ROOT / package).rglob("*"))
    if path.is_file() and "__pycache__" not in path.parts
]
# Much of ours is named only at run time: the engine's operations, the servers, the checker.
modules = [".".join(it.with_suffix("").parts) for it in ours if it.suffix == ".py"]
uv_program = Path(uv.find_uv_bin())

analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    hiddenimports=[
        *(name.removesuffix(".__init__") for name in modules),
        *collect_submodules("lizard_ext"),
        # These name some of their own modules only at run time.
        *collect_submodules("uvicorn"),
        *collect_submodules("httptools"),
    ],
    datas=[
        *((str(ROOT / it), str(it.parent)) for it in ours if it.suffix != ".py"),
        (str(ROOT / "LICENSE"), "."),
        # Versions that are read at run time, and the licences.
        *(
            folder
            for name in ("mcp", "PySide6-Essentials", "uv", "lizard", "jsonschema", "httptools")
            for folder in copy_metadata(name, recursive=True)
        ),
    ],
    # Where `uv.find_uv_bin` looks.
    binaries=[(str(uv_program.with_stem(name)), "bin") for name in ("uv", "uvx")],
    excludes=["PySide6.QtNetwork", "setuptools", "tkinter", "readline", "curses"],
    # Modules in an archive are read by offset, so an upgrade would feed a running program garbage.
    noarchive=True,
)
analysis.exclude_system_libraries(LINUX_LIBRARIES)


def used(files):
    return [
        (name, source, kind)
        for name, source, kind in files
        if "PySide6" not in name + source or not any(part in name for part in UNUSED_IN_QT)
    ]


def program(name, console):
    return EXE(
        [("first", str(HERE / "first.py"), "PYSOURCE")],
        archive,
        # Without the run-time hooks. They would load Qt into every connector and set variables that
        # reach servers, and Qt's wheel finds its plug-ins by itself.
        [script for script in analysis.scripts if script[0] == "entry"],
        name=name,
        console=console,
        exclude_binaries=True,
        icon=str(ICONS / "app.ico") if sys.platform == "win32" else None,
        # Windows cannot replace a library that a connector has loaded: each version gets a folder.
        contents_directory=f"runtime-{__version__}" if sys.platform == "win32" else "runtime",
    )


archive = PYZ(analysis.pure)
folder = COLLECT(
    program(CONSOLE_PROGRAM, console=True),
    program(WINDOWED_PROGRAM, console=False),
    used(analysis.binaries),
    used(analysis.datas),
    name="mcp-tray",
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{APP_NAME}.app",
        icon=str(ICONS / "app.icns"),
        bundle_identifier=BUNDLE_ID,
        version=__version__,
        info_plist=bundle_facts(BUNDLE_ID) | {"LSBackgroundOnly": False},
    )
