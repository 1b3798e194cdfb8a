"""Where a task's jobs run: this machine's threads, or a Dask cluster. Dask is imported only when one is named."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_config_path

from turnscore.core.background.window import POOL
from turnscore.core.files.replacing import replacing
from turnscore.core.loopback import is_loopback
from turnscore.core.store.database import Store
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.values.authors import require_admin
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import UserError

if TYPE_CHECKING:
    from distributed import Security

DEFAULT_PORT = 8786
PEM = "TURNSCORE_CLUSTER_PEM"


class ClusterError(UserError):
    """The cluster cannot run jobs. Those it had are still to do."""

    def __init__(self, cause: Cause, detail: str = "") -> None:
        self.failure = Failure("cluster", cause, detail)
        super().__init__("{cause}", cause=self.failure.message)


def get_cluster(store: Store) -> str:
    """The address of the cluster that tasks run on. Empty if they run on this machine."""
    return get_setting(store, "cluster", "")


def set_cluster(store: Store, address: str) -> None:
    set_setting(store, "cluster", tried(address))


def tried(address: str) -> str:
    """The address in full, once the cluster there has run a job. Whoever names a cluster sends it the keys."""
    require_admin()
    if not address.strip():
        return ""
    address = full_address(address)
    with executor_for(address, threading.Event()) as executor:
        executor.submit(int).result()
    return address


@contextmanager
def executor_for(address: str, stop: threading.Event) -> Iterator[Executor]:
    """A job that holds `stop` sees it set, wherever it runs."""
    if not address:
        yield POOL
        return
    address = full_address(address)
    security = security_for(address)
    from turnscore.core.background.dask.executor import DaskExecutor

    with DaskExecutor(address, security, stop) as executor:
        yield executor


def full_address(typed: str) -> str:
    """Always over TLS. On loopback tcp:// means that too, since it needs no set-up there."""
    typed = typed.strip()
    with suppress(ValueError):
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
        host, port = parts.hostname, DEFAULT_PORT if parts.port is None else parts.port
        plain = not (parts.path.strip("/") or parts.username or " " in typed)
        if host and plain and parts.scheme in ("", "tcp", "tls"):
            scheme = "tls" if is_loopback(host) else parts.scheme or "tls"
            return check_encrypted(f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}")
    raise UserError("A cluster's address looks like tls://HOST:8786, or tcp://127.0.0.1:8786 on this machine.")


def check_encrypted(address: str) -> str:
    if not address.startswith("tls://"):
        raise ClusterError(Cause.UNENCRYPTED, address)
    return address


def security_for(address: str) -> "Security":
    """One PEM file is every party's key and certificate, and the only certificate that they trust."""
    if not find_spec("distributed"):
        raise ClusterError(Cause.NO_DASK)
    from distributed import Security

    pem = os.environ.get(PEM) or (str(_own_pem()) if is_loopback(urlsplit(address).hostname or "") else None)
    fields = ("tls_ca_file", "tls_client_cert", "tls_scheduler_cert", "tls_worker_cert")
    security = Security(require_encryption=True, **dict.fromkeys(fields, pem))  # type: ignore[no-untyped-call]
    with suppress(OSError):
        if security.get_connection_args("client")["ssl_context"]:  # type: ignore[no-untyped-call]
            return security
    raise ClusterError(Cause.NO_CERTIFICATE)


def _own_pem() -> Path:
    """Made on first use, for this user alone: whoever can connect to Dask can run code as its owner."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    path = user_config_path("turnscore", appauthor=False, ensure_exists=True) / "cluster.pem"
    with FileLock(path.with_suffix(".lock")):  # a scheduler and its workers often start together
        if not path.exists():
            key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=turnscore")
            terms = x509.random_serial_number(), datetime(2000, 1, 1), datetime(2200, 1, 1)
            certificate = x509.CertificateBuilder(name, name, key.public_key(), *terms).sign(key, None)
            with replacing(path) as file:
                file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
                file.write(certificate.public_bytes(Encoding.PEM))
    return path
