"""Which commit a command is run on."""

import subprocess
from contextlib import suppress

SECONDS = 10


def commit_here() -> tuple[str, bool]:
    """The current folder's commit, and whether tracked files differ from it. Empty outside a repository."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    with suppress(OSError, subprocess.SubprocessError):
        output = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL, timeout=SECONDS)
        lines = output.stdout.decode(errors="replace").splitlines()
        if (commit := lines[0].removeprefix("# branch.oid ")).isalnum():  # a new repository has none
            return commit, not all(line.startswith("#") for line in lines)
    return "", False
