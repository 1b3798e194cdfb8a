"""Whose name goes on what is created."""

import getpass


def current_author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "turnscore"
