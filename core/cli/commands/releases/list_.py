"""list a bot's releases, each with its forecasts and what followed"""

from argparse import ArgumentParser, Namespace

from msgspec.structs import asdict

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.forecasts.releases import STATES, follow_ups, releases_of
from turnscore.core.logs.intake import find_log
from turnscore.core.values.i18n import Joined, Message


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("--bot", required=True, type=flags.filled, metavar="NAME")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    store = console.store
    log = find_log(store, options.bot)
    releases, records, lines = releases_of(store, log), [], list[Message | str]()
    for release in releases:
        outcomes = list(follow_ups(store, log, releases, release))
        records.append(asdict(release) | {"forecasts": [each.record for each in outcomes]})
        lines.append(f"{release.day}  {release.version}")
        for each in outcomes:
            lines += [
                Joined(" ", [" ", Message("{state}. {rates}", state=STATES[each.state], rates=each.rates), *each.why])
            ]
    console.show(records, *lines or [Message("No release has been marked.")])
    return 0
