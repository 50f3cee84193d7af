"""Opening a web page from the engine, which has no desktop session of its own."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping


def open_page(url: str, env: Mapping[str, str]) -> bool:
    """With a front end's or a client's environment. Whether a program was found for it."""
    opener = {"darwin": "/usr/bin/open", "win32": ""}.get(sys.platform, "xdg-open")
    chosen = env.get("BROWSER", "").partition(os.pathsep)[0]
    with contextlib.suppress(OSError):
        if program := shutil.which(chosen or opener, path=env.get("PATH")):
            nowhere = subprocess.DEVNULL
            subprocess.Popen(
                [program, url],
                env=env,
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
            )
            return True
        if sys.platform == "win32" and not chosen:
            os.startfile(url)
            return True
    return False
