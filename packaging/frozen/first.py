"""Runs before PyInstaller's own set-up, which drops VIRTUAL_ENV and, on Windows, extends PATH."""

import os
import sys

sys.environment_at_start = dict(os.environ)
