"""Freeze MCP Tray for this system, and wrap it in this system's installer.

    python packaging/build.py [FOLDER]

Run it in an environment that has requirements.txt and requirements-build.txt. FOLDER is `dist`
unless given. The last line printed is the frozen console program, for the tests' `--frozen`.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from start import PACKAGING, QT_LIBRARIES, ROOT

sys.path.insert(0, str(ROOT))

from tray import __version__
from tray.system.launcher import APP_NAME, SUMMARY, desktop_entry
from tray.system.program import CONSOLE_PROGRAM, WINDOWED_PROGRAM

ICONS = ROOT / "resources" / "icons"
#: Clients' entries name this folder, so it has no version.
DEBIAN_FOLDER = "/opt/mcp-tray"
DEBIAN_NEEDS = [
    *QT_LIBRARIES.values(),
    *("libbrotli1", "libgcc-s1", "libgssapi-krb5-2", "libstdc++6", "libuuid1"),
    *("libwayland-egl1", "libxcb-glx0", "libzstd1", "zlib1g"),
]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def freeze(output: Path, scratch: Path) -> None:
    options = ["--noconfirm", "--log-level=WARN", f"--distpath={output}", f"--workpath={scratch}"]
    run(sys.executable, "-m", "PyInstaller", *options, PACKAGING / "frozen" / "app.spec")


def debian_package(output: Path, root: Path) -> Path:
    def place(path: str) -> Path:
        (inside := root / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        return inside

    shutil.copytree(output / "mcp-tray", place(DEBIAN_FOLDER), symlinks=True)
    place(f"/usr/bin/{CONSOLE_PROGRAM}").symlink_to(f"../..{DEBIAN_FOLDER}/{CONSOLE_PROGRAM}")
    entry = desktop_entry([f"{DEBIAN_FOLDER}/{WINDOWED_PROGRAM}"])
    place("/usr/share/applications/mcp-tray.desktop").write_text(entry)
    shutil.copyfile(ICONS / "app.svg", place("/usr/share/icons/hicolor/scalable/apps/mcp-tray.svg"))
    shutil.copyfile(ROOT / "LICENSE", place("/usr/share/doc/mcp-tray/copyright"))
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    fields = {
        "Package": "mcp-tray",
        "Version": __version__,
        "Architecture": architecture,
        "Maintainer": "The MCP Tray project",
        "Installed-Size": sum(it.lstat().st_size for it in root.rglob("*")) // 1024,
        # The Python inside it was linked against this system's C library.
        "Depends": ", ".join([f"libc6 (>= {platform.libc_ver()[1]})", *DEBIAN_NEEDS]),
        "Recommends": "fonts-dejavu-core",
        "Section": "utils",
        "Priority": "optional",
        "Description": SUMMARY,
    }
    place("DEBIAN/control").write_text("".join(f"{key}: {it}\n" for key, it in fields.items()))
    package = output / f"mcp-tray_{__version__}_{architecture}.deb"
    run("dpkg-deb", "--build", "--root-owner-group", "-Zxz", "-z3", root, package)
    return output / "mcp-tray" / CONSOLE_PROGRAM


def disk_image(output: Path, root: Path) -> Path:
    bundle = output / f"{APP_NAME}.app"
    run("ditto", bundle, root / bundle.name)
    (root / "Applications").symlink_to("/Applications")
    image = output / f"mcp-tray-{__version__}-{platform.machine()}.dmg"
    run("hdiutil", "create", "-ov", "-volname", APP_NAME, "-srcfolder", root, image)
    return bundle / "Contents" / "MacOS" / CONSOLE_PROGRAM


def windows_installer(output: Path, _: Path) -> Path:
    facts = {
        "VERSION": __version__,
        "SOURCE": output / "mcp-tray",
        "ICON": ICONS / "app.ico",
        "OUTPUT": output / f"mcp-tray-{__version__}-setup.exe",
    }
    definitions = (f"-D{name}={value}" for name, value in facts.items())
    run("makensis", "-V2", "-WX", *definitions, PACKAGING / "windows.nsi")
    return output / "mcp-tray" / f"{CONSOLE_PROGRAM}.exe"


def main(folder: str | Path = ROOT / "dist") -> None:
    os.umask(0o022)  # Every user of the machine runs these files.
    output = Path(folder).resolve()
    wrap = {"linux": debian_package, "darwin": disk_image, "win32": windows_installer}
    with tempfile.TemporaryDirectory() as scratch:
        freeze(output, Path(scratch, "work"))
        print(wrap[sys.platform](output, Path(scratch, "root")))


if __name__ == "__main__":
    main(*sys.argv[1:])
