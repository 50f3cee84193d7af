"""Icons, style and data tables."""

from pathlib import Path

FOLDER = Path(__file__).parent
