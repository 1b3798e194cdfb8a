"""The report of tasks set against the first of them. The dashboard shows some of the same blocks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from turnscore.core.analysis.comparing.comparison import MOST_TAGS, Comparison, Pair, PairedRate, compare
from turnscore.core.analysis.comparing.paired_change import NOT_COMPARABLE, evidence, paired_change, remarks
from turnscore.core.analysis.comparing.sides import Side, comparable
from turnscore.core.analysis.figures import read_both_ways
from turnscore.core.analysis.formats import EMPTY, percent, signed, signed_range
from turnscore.core.analysis.summary import spending
from turnscore.core.judging.checks import label
from turnscore.core.reports.blocks import (
    INTERVALS,
    QUALITY_HEAD,
    Block,
    Cell,
    Conversations,
    DifferenceChart,
    Facts,
    Headline,
    Note,
    Section,
    Table,
    Text,
    TwoLineCell,
    check_cell,
    judge_text,
    quality_cells,
    scored_cell,
    spent_cell,
    time_cell,
)
from turnscore.core.reports.render import moment, render_report
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Session, get_sessions
from turnscore.core.store.tallies import CheckCount, check_counts, costs_of
from turnscore.core.values.i18n import Language, Message

MOST_CASES = 20  # of each kind of change


def comparison_report(store: Store, sides: Sequence[Side], language: Language = "en") -> bytes:
    first, *others = sides
    compared = [(side, compare(store, first.scoring, side.scoring)) for side in others]
    verdicts = [block for side, comparison in compared for block in verdict_blocks(comparison, first, side)]
    unlike = [] if comparable(side.scoring for side in sides) else [Note(NOT_COMPARABLE, "warning")]
    runs = Facts([(side.letter, f"{side.task.set_name} · {moment(side.task.created_at)}") for side in sides])
    sections = [
        Section(Message("Is the change real?"), [*unlike, *verdicts]),
        Section(Message("Side by side"), [*side_blocks(store, sides), runs]),
        Section(Message("Checks"), check_blocks(store, sides)),
        Section(Message("Time and cost"), cost_blocks(store, sides)),
    ]
    for side, comparison in compared:
        sections += _details(store, comparison, first, side)
    return render_report(Message("Comparison of tasks"), sections, language)


def verdict_blocks(comparison: Comparison, a: Side, b: Side) -> list[Block]:
    change = paired_change(comparison, a.letter, b.letter)
    return [
        Headline(change.headline, change.tone),
        *(Note(each, tone) for each, tone in change.under_headline),
        *(Note(each, "warning") for each in change.warnings),
        *(Note(side.label, "faint") for side in (a, b)),
        *map(Note, evidence(comparison, change)),
        *(Note(each, "faint") for each in remarks(comparison, change)),
    ]


def side_blocks(store: Store, sides: Sequence[Side]) -> list[Block]:
    """Each task over all its sessions, paired or not."""
    read = read_both_ways(store, [side.scoring for side in sides])
    rows: list[list[Cell]] = []
    for side in sides:
        own, people = read[side.scoring.id].judged, read[side.scoring.id].verified
        about = Message(
            "{bot} · {rule} · {judge}",
            bot=side.task.bot.label if side.task.bot else Message("Recorded"),
            rule=side.scoring.rule.label,
            judge=judge_text(side.scoring),
        )
        beside = TwoLineCell(
            percent(people.sessions.usable.value), Message("{n:,} {n:session|sessions} verified", n=people.verified)
        )
        cells = [scored_cell(own), *quality_cells(own.sessions), beside if people.verified else EMPTY]
        rows.append([TwoLineCell(side.label, about), *cells])
    head = (Message("Task"), Message("Scored"), *QUALITY_HEAD, Message("Usable, with verifications"))
    own_scores = Message(
        "Tasks are compared on the judge's own scores, so that a reviewed task has no advantage. People's scores "
        "count where they scored a case on both sides."
    )
    return [Table(head, rows), Note(INTERVALS, "faint"), Note(own_scores, "faint")]


def checks_by_side(store: Store, sides: Sequence[Side]) -> dict[str, list[CheckCount | None]]:
    """For each check, its count on each side that has it. The check that failed most comes first."""
    counts = [{each.check: each for each in check_counts(store, side.scoring)} for side in sides]
    rows = {check: [side.get(check) for side in counts] for own in counts for check in own}
    return dict(sorted(rows.items(), key=lambda row: -sum(each.failed for each in row[1] if each)))


def check_blocks(store: Store, sides: Sequence[Side]) -> list[Block]:
    rows: list[list[Cell]] = [
        [TwoLineCell(label(check), check), *(check_cell(each) if each else EMPTY for each in counts)]
        for check, counts in checks_by_side(store, sides).items()
    ]
    return [Table([Message("Pass rate"), *(side.letter for side in sides)], rows)] if rows else []


def cost_blocks(store: Store, sides: Sequence[Side]) -> list[Block]:
    rows: list[list[Cell]] = []
    for side in sides:
        costs = costs_of(store, side.scoring)
        spent = spending(store, side.task, side.scoring, costs)
        rows.append([side.label, time_cell(costs.response), spent_cell(spent["bot"]), spent_cell(spent["judge"])])
    head = (Message("Task"), Message("Median response time"), Message("Bot tokens"), Message("Judge tokens"))
    return [Table(head, rows)]


def group_table(changes: Mapping[str, PairedRate], a: Text, b: Text, in_doubt: bool) -> Table:
    reach = max(max(-change.interval.low, change.interval.high) for change in changes.values())
    rows: list[list[Cell]] = [
        [
            group,
            f"{change.cases:,}",
            percent(change.before),
            percent(change.after),
            TwoLineCell(signed(change.difference), signed_range(change.interval)),
            DifferenceChart(
                change.difference, change.interval, reach, "unclear" if in_doubt else change.interval.conclusion
            ),
        ]
        for group, change in changes.items()
    ]
    return Table(("", Message("Paired cases"), a, b, Message("Difference in points"), ""), rows)


def tag_blocks(comparison: Comparison, a: Side, b: Side) -> list[Block]:
    if not (changes := comparison.by_tag()):
        return []
    note = Message(
        "The usable rate under the commonest tags (at most {n}), the largest fall first. Among many tags, one can "
        "stand out by chance.",
        n=MOST_TAGS,
    )
    return [
        group_table(changes, a.letter, b.letter, bool(paired_change(comparison).why_no_verdict)),
        Note(note, "faint"),
    ]


def changed_cases(comparison: Comparison) -> dict[str, tuple[Message, list[Pair]]]:
    broken = chain(comparison.broken.must_pass, *comparison.broken.checks.values())
    return {
        "broken": (Message("Newly failing"), list({pair.b.number: pair for pair in broken}.values())),
        "fallen": (Message("Fell beyond chance"), [pair for pair, _ in comparison.fallen]),
        "worse": (Message("Scored lower"), comparison.worse),
        "better": (Message("Scored higher"), comparison.better),
        "missing": (Message("Scored on one side only"), comparison.missing_in_b + comparison.missing_in_a),
    }


def sessions_of(store: Store, pairs: Sequence[Pair], a: Side, b: Side) -> list[tuple[Session, Session]]:
    before = get_sessions(store, a.scoring, [pair.a.number for pair in pairs])
    after = get_sessions(store, b.scoring, [pair.b.number for pair in pairs])
    return list(zip(before, after, strict=True))


def _details(store: Store, comparison: Comparison, a: Side, b: Side) -> Iterator[Section]:
    def titled(topic: Message) -> Message:
        return Message("{b} against {a}: {topic}", a=a.letter, b=b.letter, topic=topic)

    yield Section(titled(Message("By tag")), tag_blocks(comparison, a, b))
    for title, pairs in changed_cases(comparison).values():
        yield Section(titled(title), case_blocks(store, pairs, a, b))


def case_blocks(store: Store, pairs: Sequence[Pair], a: Side, b: Side) -> list[Block]:
    """The first of them, side by side."""

    def under(side: Side, session: Session) -> tuple[Message, Session]:
        return Message("{side} · Session {id}", side=side.letter, id=session.session_id), session

    found = sessions_of(store, pairs[:MOST_CASES], a, b)
    talks = [Conversations([under(a, before), under(b, after)]) for before, after in found]
    shown = Message("{shown} of {n:,} {n:case|cases} {shown:is|are} shown.", shown=len(talks), n=len(pairs))
    return [Note(shown, "faint"), *talks] if talks else []
