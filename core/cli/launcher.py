"""Installed as the `turnscore` package, with `app.py`, `core` and `pages` inside it."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    from core.cli.main import run_and_exit

    run_and_exit()
