"""Where the product's own files and the user's store are."""

import os
from pathlib import Path

from platformdirs import user_data_path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"


def home() -> Path:
    return Path(os.environ.get("TURNSCORE_HOME") or user_data_path("turnscore", appauthor=False)).expanduser()
