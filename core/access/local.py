"""How a command on this machine proves itself to the running server."""

import secrets

_TOKEN = secrets.token_urlsafe(32)


def local_token() -> str:
    """A bearer token for the operating system's user, as an admin. It ends with this process."""
    return _TOKEN
