"""write cases from documents, with a model, and add them to a test set"""

from argparse import ArgumentParser, Namespace

from turnscore.core.analysis.formats import STATUS_WORDS
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.generation import runner
from turnscore.core.generation.asking import FIELDS
from turnscore.core.generation.control import generate_from_files
from turnscore.core.generation.plans import MOST_CASES, check_size
from turnscore.core.generation.report import file_results, summary
from turnscore.core.store.generations import Generation
from turnscore.core.store.names import tidy_name
from turnscore.core.values.i18n import Joined, Message


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", action=ReadsFile, nargs="+", metavar="FILE", help="PDF, DOCX, Markdown, HTML, text or a spreadsheet"
    )
    parser.add_argument("--name", required=True, help="the test set; one that exists is added to")
    parser.add_argument("--count", required=True, type=flags.count, metavar="N", help=f"1 to {MOST_CASES} cases")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--kind", choices=list(FIELDS), default="questions", help="what to write (default: questions)")
    kind.add_argument("--scenarios", action="store_const", dest="kind", const="scenarios", help="--kind scenarios")
    flags.add_judge(parser)
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    name = tidy_name(options.name)
    check_size(options.count, len(options.files))
    files = [console.read(path, MAX_MEGABYTES * 2**20) for path in options.files]
    store, judge, key = console.store, flags.judge_choice(options), console.keys.judge
    generation = generate_from_files(store, name, judge, files, options.count, options.kind, key)
    if work := runner.work_on(store, generation.id):
        try:
            console.follow(work, Message("Generating"))
        except KeyboardInterrupt:
            runner.stop(store, generation.id)
    generation = runner.stored(store, generation.id)
    _report(console, name, generation)
    return 0 if generation.status == "done" else 1


def _report(console: Console, name: str, generation: Generation) -> None:
    files = file_results(console.store, generation)
    notes = summary(generation, files)
    result = {
        "set": str(generation.set_id),
        "name": name,
        **{field: getattr(generation, field) for field in ("status", "requested", "generated", "dropped")},
        "error": " ".join(map(str, notes)) or None,
        "files": files,
    }
    headline = Message(
        "{generated} of {requested} {requested:case|cases} generated in “{name}” (ID {id}): {status}",
        generated=generation.generated,
        requested=generation.requested,
        name=name,
        id=generation.set_id,
        status=STATUS_WORDS.get(generation.status, generation.status),
    )
    said = file_results(console.store, generation, console.language)
    lines = (Joined(": ", filter(None, [f"{file.generated:>5}  {file.name}", file.error])) for file in said)
    console.show(result, headline, *lines, *summary(generation, said))
