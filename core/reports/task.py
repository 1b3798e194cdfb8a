"""The report of one task. To add a section, write a function here and list it in `task_report`."""

from collections.abc import Sequence

from turnscore.core.analysis.audit import corrected_rates
from turnscore.core.analysis.comparing.comparison import MOST_TAGS, compare
from turnscore.core.analysis.comparing.paired_change import EARLIER_AND_LATER, evidence, paired_change
from turnscore.core.analysis.figures import Figures, figures_by_tag, figures_of, weakest_first
from turnscore.core.analysis.formats import money, percent, percent_range, percent_within
from turnscore.core.analysis.summary import CAUSES, PASS_K, how_counted, must_pass_failures, revision_words, spending
from turnscore.core.analysis.trends import Point, all_points, previous_point
from turnscore.core.findings.summary import grouped
from turnscore.core.judging.checks import CheckName, label
from turnscore.core.reports.blocks import (
    INTERVALS,
    QUALITY_HEAD,
    Bar,
    Block,
    Cell,
    Conversations,
    Facts,
    Fold,
    Headline,
    Note,
    Section,
    Table,
    Text,
    Tiles,
    TwoLineCell,
    check_cell,
    criteria_facts,
    judge_text,
    quality_cells,
    rate_cell,
    scored_cell,
    time_cell,
)
from turnscore.core.reports.render import moment, render_report
from turnscore.core.store.database import Store
from turnscore.core.store.findings import get_findings
from turnscore.core.store.log_scores import day_range
from turnscore.core.store.logs import get_log
from turnscore.core.store.sessions import Filter, Session, get_sessions, session_numbers
from turnscore.core.store.tallies import (
    CheckCount,
    cause_counts,
    check_counts,
    costs_of,
    failure_counts,
    must_pass_cases,
    unsteady_cases,
    worst_sessions,
)
from turnscore.core.topics.ranking import top_topics
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.records import Scope, Scoring, Task

MOST_SESSIONS = 30
COSTS = {"bot": Message("Bot cost"), "judge": Message("Judge cost"), "simulator": Message("Simulated user cost")}
MOST_FAILURES = 5  # of each check
PART_OF_A_SET: dict[Scope, Message] = {
    "trial": Message("This is a trial on a few cases, not on the whole test set."),
    "below_two": Message("This task ran only cases that had scored below 2, not the whole test set."),
    "tag": Message("This task ran the cases of one tag, not the whole test set."),
    "forecast": Message("This task is one side of a forecast, on a random sample of live traffic."),
    "log": Message(
        "These conversations may be a sample of live traffic. Live traffic has the rate weighted by traffic."
    ),
}


def task_report(store: Store, task: Task, scoring: Scoring, language: Language = "en") -> bytes:
    figures = figures_of(store, scoring)
    sections = [
        _opening(store, task, scoring, figures),
        _topics(store, task),
        _checks(store, scoring),
        _result(store, scoring, figures),
        _causes(store, scoring),
        _tries(store, task, scoring, figures),
        _corrected(store, scoring),
        _problems(store, scoring),
        _tags(store, scoring),
        _run(store, task, scoring, figures),
        Section(Message("Rule"), [criteria_facts(scoring)]),
        _worst(store, scoring, figures),
    ]
    return render_report(task.name, sections, language)


def _opening(store: Store, task: Task, scoring: Scoring, figures: Figures) -> Section:
    """How the bot is doing, and what changed since the task before."""
    quality = figures.sessions
    blocks: list[Block] = [Headline(Message("No session has a score yet."), "unclear")]
    if quality.usable.value is not None:
        standing = Message(
            "{bot} is usable in {usable} of {n:,} scored {n:session|sessions}, and high-usable in {high}.",
            bot=task.bot.label if task.bot else Message("The bot"),
            n=quality.usable.counted,
            usable=percent(quality.usable.value),
            high=percent(quality.high_usable.value),
        )
        blocks = _since_before(store, Point(task, scoring), standing)
    if task.scope in PART_OF_A_SET:
        blocks.append(Note(PART_OF_A_SET[task.scope], "warning"))
    if figures.missing:
        gaps = Message(
            "This result is incomplete: of {total:,} {total:session|sessions}, {failed:,} failed, {unscored:,} "
            "{unscored:is|are} unscored and {waiting:,} {waiting:is|are} still to do. Such sessions are in no quality "
            "figure.",
            total=figures.total,
            failed=figures.failed,
            unscored=figures.unscored,
            waiting=figures.waiting,
        )
        blocks.append(Note(gaps, "warning"))
    tiles: list[tuple[Text, TwoLineCell]] = [
        (Message("Usable rate"), rate_cell(quality.usable)),
        (Message("High-usable rate"), rate_cell(quality.high_usable)),
    ]
    if counts := check_counts(store, scoring):
        passed, failed = sum(each.passed for each in counts), sum(each.failed for each in counts)
        tiles.append((Message("Checks passed"), check_cell(CheckCount("", passed, failed))))
    if response := costs_of(store, scoring).response:
        tiles.append((Message("Median response time"), time_cell(response)))
    return Section("", [blocks[0], Tiles(tiles), *blocks[1:]])


def _since_before(store: Store, point: Point, standing: Message) -> list[Block]:
    points = all_points(store)
    before = previous_point(points, point)
    if before is None or all(each.scoring.id != point.scoring.id for each in points):
        return [Headline(standing, "unclear")]
    found = compare(store, before.scoring, point.scoring)
    earlier = before.task
    name = f"{earlier.bot.label if earlier.bot else earlier.name}, {moment(earlier.created_at)}"
    change = paired_change(found, *EARLIER_AND_LATER)
    return [
        Headline(
            Message("{standing} Against the task before: {verdict}.", standing=standing, verdict=change.label),
            change.tone,
        ),
        *(Note(each, tone) for each, tone in change.findings),
        *(Note(each, "warning") for each in change.warnings),
        Note(Message("Against {task}:", task=name), "faint"),
        *map(Note, evidence(found, change)),
    ]


def _topics(store: Store, task: Task) -> Section:
    """Of the days that a log's task drew from."""
    log = get_log(store, task.log_bot_id) if task.scope == "log" else None
    lines = top_topics(store, log, day_range(store, log, task.id)) if log else []
    return Section(Message("What to fix first"), [*map(Note, lines)])


def _checks(store: Store, scoring: Scoring) -> Section:
    counts = check_counts(store, scoring)
    rows: list[list[Cell]] = [[TwoLineCell(label(each.check), each.check), check_cell(each)] for each in counts]
    blocks: list[Block] = [Table(["", Message("Pass rate")], rows)] if rows else []
    if failed := [session_id for session_id, usable in must_pass_cases(store, scoring) if not usable]:
        blocks.insert(0, Note(must_pass_failures(failed), "worse"))
    for check in (each.check for each in counts if each.failed):
        numbers = session_numbers(store, scoring, Filter(failed_check=check, excluded=False))
        talks = _talks(get_sessions(store, scoring, numbers[:MOST_FAILURES]))
        title = Message(
            "Where “{check}” failed: {shown} of {n:,} {n:session|sessions}",
            check=CheckName(check),
            shown=len(talks),
            n=len(numbers),
        )
        blocks.append(Fold(title, talks))
    return Section(Message("Checks"), blocks)


def _result(store: Store, scoring: Scoring, figures: Figures) -> Section:
    units = ((Message("Sessions"), figures.sessions), (Message("Replies"), figures.replies))
    rows = [[unit, f"{quality.scored:,}", *quality_cells(quality)] for unit, quality in units]
    notes = [Note(note, "faint") for note in (INTERVALS, *how_counted(store, scoring, figures))]
    return Section(Message("How usable it is"), [Table(["", Message("Scored"), *QUALITY_HEAD], rows), *notes])


def _causes(store: Store, scoring: Scoring) -> Section:
    counts = cause_counts(store, scoring)
    facts = Facts([(CAUSES[cause], f"{count:,}") for cause, count in counts.items()])
    return Section(Message("Why replies scored low"), [facts] if any(counts.values()) else [])


def _tries(store: Store, task: Task, scoring: Scoring, figures: Figures) -> Section:
    blocks: list[Block] = []
    if task.repeats > 1:
        rates = enumerate(figures.sessions.usable.pass_k(task.repeats), 1)
        unsteady = Message("Cases that change from try to try: {n:,}", n=len(unsteady_cases(store, scoring)))
        blocks = [Note(PASS_K, "faint"), Facts([(f"pass^{k}", percent(rate)) for k, rate in rates]), Note(unsteady)]
    return Section(Message("From try to try"), blocks)


def _corrected(store: Store, scoring: Scoring) -> Section:
    blocks: list[Block] = []
    if rates := corrected_rates(store, scoring):
        named = ((Message("Usable rate"), rates.usable), (Message("High-usable rate"), rates.high_usable))
        rows: list[list[Cell]] = [
            [name, TwoLineCell(percent(each.rate), percent_range(each.interval)), Bar(each.rate, each.interval)]
            for name, each in named
        ]
        meaning = Message(
            "What people would have given had they verified {total:the one session|all {total:,} sessions}, estimated "
            "from a random audit of {n:,}.",
            total=rates.sessions,
            n=rates.usable.audited,
        )
        blocks = [Note(meaning), Table([], rows)]
    return Section(Message("Corrected rate"), blocks)


def _problems(store: Store, scoring: Scoring) -> Section:
    blocks: list[Block] = []
    if findings := get_findings(store, scoring.id):
        found = grouped(store, scoring, findings)
        rows: list[list[Cell]] = [
            [TwoLineCell(each.name, each.suggestion), TwoLineCell(f"{each.sessions:,}", percent(each.share))]
            for each in found.problems
        ]
        blocks = [*(Note(caveat, "warning") for caveat in found.caveats), Table(["", Message("Sessions")], rows)]
    return Section(Message("Problems"), blocks)


def _tags(store: Store, scoring: Scoring) -> Section:
    tagged = figures_by_tag(store, scoring)
    commonest = sorted(tagged, key=lambda tag: -tagged[tag].total)[:MOST_TAGS]
    shown = weakest_first({tag: tagged[tag] for tag in commonest})
    rows = [[tag, scored_cell(tagged[tag]), *quality_cells(tagged[tag].sessions)] for tag in shown]
    note = Note(Message("Sessions under the commonest tags (at most {n}), the weakest first.", n=MOST_TAGS), "faint")
    return Section(Message("By tag"), [note, Table(["", Message("Scored"), *QUALITY_HEAD], rows)] if rows else [])


def _run(store: Store, task: Task, scoring: Scoring, figures: Figures) -> Section:
    spent = spending(store, task, scoring, costs_of(store, scoring))
    played, scored = figures.test_success, figures.scoring_success
    facts: list[tuple[Text, Text | None]] = [
        (Message("Bot version"), " · ".join([task.bot.label, *revision_words(task)]) if task.bot else None),
        (Message("Test set"), task.set_name),
        (Message("Rule"), scoring.rule.label),
        (Message("Judge"), judge_text(scoring)),
        (Message("Time"), moment(task.created_at)),
        (Message("Test success rate"), percent_within(played.value, played.interval)),
        (Message("Scoring success rate"), percent_within(scored.value, scored.interval)),
        *((COSTS[party], money(each.cost)) for party, each in spent.items() if each.cost is not None),
    ]
    failures = [
        Note(Message("{n:,} × {cause}", n=count, cause=failure.message), "warning")
        for failure, count in failure_counts(store, scoring)
    ]
    return Section(Message("The run"), [Facts([(name, value) for name, value in facts if value]), *failures])


def _worst(store: Store, scoring: Scoring, figures: Figures) -> Section:
    sessions = get_sessions(store, scoring, worst_sessions(store, scoring, MOST_SESSIONS))
    low = sum(figures.sessions.distribution[:2])
    shown = Message(
        "{shown} of the {n:,} {n:session|sessions} that scored below 2, the lowest first.", shown=len(sessions), n=low
    )
    return Section(Message("The worst sessions"), [Note(shown, "faint"), *_talks(sessions)] if sessions else [])


def _talks(sessions: Sequence[Session]) -> list[Conversations]:
    return [Conversations([(Message("Session {id}", id=session.session_id), session)]) for session in sessions]
