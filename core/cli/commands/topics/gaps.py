"""write the questions that the knowledge base had no answer to"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.topics.gaps import export_gaps, gaps_in
from turnscore.core.topics.ranking import usual_days


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, where=False)
    flags.add_output(parser, ".xlsx or .csv (CSV on standard output)")


def run(options: Namespace, console: Console) -> int:
    format = flags.format_of(options.output, ("csv", "xlsx"))
    log, days = selection_of(console, options)
    gaps = gaps_in(console.store, log, usual_days(console.store, log, days))
    console.write(options.output, export_gaps(gaps, "csv" if format == "csv" else "xlsx"))
    return 0
