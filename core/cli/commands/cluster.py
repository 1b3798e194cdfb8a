from argparse import ArgumentParser, Namespace

from turnscore.core.background.cluster import DEFAULT_PORT, full_address, security_for
from turnscore.core.cli.console import Console
from turnscore.core.log import start_logging
from turnscore.core.values.i18n import UserError

THREADS = 128  # jobs mostly wait for a reply


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("role", choices=("scheduler", "worker"))
    parser.add_argument(
        "address",
        nargs="?",
        default="127.0.0.1",
        metavar="ADDRESS",
        help=f"the scheduler's (127.0.0.1:{DEFAULT_PORT})",
    )
    parser.add_argument(
        "--threads", type=int, default=THREADS, metavar="N", help=f"a worker's jobs at once ({THREADS})"
    )


def run(options: Namespace, console: Console) -> int:
    if options.threads < 1:
        raise UserError("--threads must be 1 or more.")
    address = full_address(options.address)
    security = security_for(address)
    from turnscore.core.background.dask import nodes

    start_logging()
    if options.role == "scheduler":
        nodes.run_scheduler(address, security)
    else:
        nodes.run_worker(address, security, options.threads)
    return 0
