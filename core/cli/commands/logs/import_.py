"""add the conversations in files to a bot's log"""

from argparse import ArgumentParser, Namespace

from msgspec.structs import asdict

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.importing import add_mapping, map_paths, show_report
from turnscore.core.cli.log_flags import day
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.logs.intake import add_to_log
from turnscore.core.logs.preview import as_shown, lines_of
from turnscore.core.logs.reading import DateOrderError, NoTimeError, dated, zone_named
from turnscore.core.store.names import tidy_name
from turnscore.core.testsets.exporting import record_of
from turnscore.core.testsets.importing import conversations
from turnscore.core.values.i18n import Joined, Message, UserError
from turnscore.core.workspace import team_zone


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", action=ReadsFile, nargs="+", metavar="FILE", help="CSV, TSV, XLS, XLSX or JSON Lines")
    parser.add_argument("--bot", required=True, metavar="NAME", help="it is made if there is none")
    parser.add_argument("--no-mask", action="store_true", help="keep users' phone, email, identity and card numbers")
    order = parser.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04/2026 is in April")
    order.add_argument("--month-first", dest="day_first", action="store_const", const=False, help="it is in March")
    parser.add_argument("--day", type=day, help="of the conversations that have no time")
    parser.add_argument("--zone", "--time-zone", help="of the files' times, such as UTC or Asia/Shanghai")
    parser.add_argument("--dry-run", action="store_true", help="show how the files are read, and store nothing")
    parser.add_argument("--with-erased", action="store_true", help="also add those that were deleted by a field")
    flags.add_json(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    name = tidy_name(options.bot)
    rows, report = conversations(map_paths(console, options.files, options, for_log=True))
    zone, named_zone = team_zone(console.store), zone_named(options.zone) if options.zone else None
    try:
        incoming = dated(rows, zone, options.day_first, options.day, named_zone=named_zone)
    except DateOrderError as error:
        raise UserError("{cause} Add --day-first or --month-first.", cause=error.message) from None
    except NoTimeError as error:
        raise UserError(
            "{cause} Name its column with --map time=COLUMN, or give --day DAY.", cause=error.message
        ) from None
    for reading in report.readings:
        console.note(reading)
    show_report(console, report)
    first = as_shown(incoming[0], not options.no_mask)
    lines = list(lines_of(first, zone))
    result = {"bot": name, "rows": report.rows, "read": len(incoming), "skipped": list(map(str, report.skipped))}
    result["first"] = record_of(first.case, 1) | {"time": first.time}
    if options.dry_run:
        console.show(result, *lines, Message("Conversations read: {n:,}. Nothing was stored.", n=len(incoming)))
        return 0
    taken = add_to_log(console.store, name, incoming, not options.no_mask, options.with_erased)
    remarks = {
        Message("Already in the log, and given new turns or fields"): taken.extended,
        Message("Already in the log, and not added again"): taken.unchanged,
        Message("Deleted by a field before, and left out (--with-erased adds them)"): taken.erased,
        Message("With personal data masked"): taken.masked,
    }
    lines.append(
        Message(
            "Conversations added to the log of “{name}”: {n:,}. Days are those of {zone}.",
            name=name,
            n=taken.added,
            zone=zone.key,
        )
    )
    console.show(
        result | asdict(taken), *lines, *(Joined(": ", [remark, f"{n:,}"]) for remark, n in remarks.items() if n)
    )
    return 0
