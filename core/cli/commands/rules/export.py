"""write a rule as a file for --rule"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.learning.rule_files import chosen_rule, export_rule


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", action=ReadsFile, metavar="RULE", help="its name, or NAME@2 for its second version")
    flags.add_output(parser, "a .toml file (standard output)")
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    flags.format_of(options.output, ("toml",))
    rule = chosen_rule(console.store, flags.rule_choice(console, options.rule))
    console.write(options.output, [export_rule(rule)])
    return 0
