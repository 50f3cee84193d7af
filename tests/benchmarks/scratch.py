"""What the benchmarks share: the tests' isolation, outside pytest."""

import contextlib
import os
import tempfile
from pathlib import Path

from tests.conftest import clean_environment
from tests.support.app import App


@contextlib.contextmanager
def scratch_app():
    """The product with a scratch HOME. This process's environment stays clean afterwards."""
    with tempfile.TemporaryDirectory(prefix="mcp-tray-bench-") as home:
        clean_environment(Path(home))
        with App(os.path.join(home, ".mcp-tray")) as app:
            yield app
