"""add the cases in files to a test set"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.importing import add_mapping, import_files
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.store.names import tidy_name
from turnscore.core.testsets.appending import import_cases
from turnscore.core.values.i18n import Joined, Message


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", action=ReadsFile, nargs="+", metavar="FILE", help="CSV, TSV, XLS, XLSX or JSON Lines")
    parser.add_argument("--name", required=True, help="the test set; one that exists is added to")
    flags.add_json(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    name = tidy_name(options.name)
    imported = import_files(console, options.files, options)
    for reading in imported.report.readings:
        console.note(str(reading))
    set_id, addition = import_cases(console.store, name, imported.incoming)
    report = imported.report
    result = {
        "set": str(set_id),
        "name": name,
        "rows": report.rows,
        "added": len(addition.new),
        "already_in_set": len(addition.known),
        "updated": len(addition.updated),
        "scores_updated": addition.scored,
        "repeats": report.repeats,
        "skipped": [str(note) for note in report.skipped],
        "skipped_rows": report.skipped_rows,
    }
    remarks = {
        Message("Already in the set, and not added again"): len(addition.known),
        Message("Of those, updated from the files"): len(addition.updated),
        Message("Of those, given the people's scores in the files"): addition.scored,
        Message("Repeats within the files"): report.repeats,
        Message("Rows skipped, as listed above"): report.skipped_rows,
    }
    lines = [Message("Cases added to “{name}” (ID {id}): {n:,}", name=name, id=set_id, n=len(addition.new))]
    console.show(result, *lines, *(Joined(": ", [remark, f"{n:,}"]) for remark, n in remarks.items() if n))
    return 0
