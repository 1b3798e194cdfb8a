"""What makes a finished command exit 1."""

from argparse import ArgumentParser, Namespace
from typing import Any

from core.cli.console import Console
from core.cli.flags import count


def add_gates(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-missing", type=count, default=0, metavar="N", help="exit 1 with more failed or unscored sessions (0)"
    )


class Gates:
    """Made before anything is stored, so that bad usage costs nothing."""

    def __init__(self, console: Console, options: Namespace) -> None:
        self._options = options

    def check(self, summary: dict[str, Any]) -> dict[str, dict[str, Any]]:
        missing, limit = summary["failed"] + summary["unscored"] + summary["waiting"], self._options.max_missing
        return {
            "finished": {"passed": summary["status"] == "done", "status": summary["status"]},
            "max_missing": {"passed": missing <= limit, "limit": limit, "missing": missing},
        }
