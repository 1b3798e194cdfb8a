"""Encrypting API keys and other secrets with a file that lies beside the store."""

import os
from datetime import datetime

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import func, select

from turnscore.core.log import log
from turnscore.core.store.database import Store
from turnscore.core.store.tables.endpoints import keys

SECRET_FILE = "secret.key"


def seal(store: Store, text: str) -> str:
    with store.write():
        return (_cipher(store) or _new_cipher(store)).encrypt(text.encode()).decode()


def unseal(store: Store, sealed: str) -> str | None:
    """None where the file that it was sealed with is missing, damaged or replaced."""
    try:
        return cipher.decrypt(sealed).decode() if (cipher := _cipher(store)) else None
    except InvalidToken:
        return None


def _cipher(store: Store) -> Fernet | None:
    try:
        return Fernet((store.home / SECRET_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def _new_cipher(store: Store) -> Fernet:
    """Made only when someone enters a key. A file that could not be read is kept, since it may yet be mended."""
    path, secret = store.home / SECRET_FILE, Fernet.generate_key()
    if path.exists():
        path.rename(path.with_name(f"{SECRET_FILE}.damaged-{datetime.now():%Y%m%d-%H%M%S}"))
    if store.scalar(select(func.count()).select_from(keys)):
        log.warning("%s was lost or damaged, so a new one is made. Enter the other API keys again too.", path)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        file.write(secret)
        os.fsync(file.fileno())
    return Fernet(secret)
