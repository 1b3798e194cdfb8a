"""The desk's HTML. All text in it is escaped; `data-` attributes tell desk.js what a control does."""

from collections.abc import Sequence
from html import escape

from turnscore.core.judging import checks
from turnscore.core.reports.evidence import checks_html
from turnscore.core.reviewing.queues import QUEUES, SIGNS, ReviewCursor
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.opinions import list_opinions
from turnscore.core.store.sessions import Session
from turnscore.core.store.sets import list_sets
from turnscore.core.store.verifications import LONGEST_REASON, Verification, history, session_to_verify
from turnscore.core.values.i18n import Message
from turnscore.core.values.scores import SCORES, Criteria, Grade
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets.conversation import context_html, ending_html, grade_html, turn_html
from turnscore.pages.widgets.scores import COLOURS, STATES, score_label
from turnscore.pages.widgets.text import language, t_plain, when


def bar_html(walk: ReviewCursor, undone: Message | None, added: Message | None) -> str:
    """The queues with what waits in each, the ways to move, and what was last done."""
    tabs = "".join(
        f'<button data-do="queue" data-queue="{queue}" aria-pressed="{str(queue == walk.queue).lower()}">'
        f'{escape(name.text(language()))} <span class="faint">{len(walk.waiting(queue)):,}</span></button>'
        for queue, name in QUEUES.items()
        if queue != "conflicts" or queue == walk.queue or walk.waiting(queue)
    )
    moves = (
        _button("undo-last", t_plain("Undo"), "U", walk.undoable is not None)
        + _button("back", t_plain("Previous"), "←", walk.can_go_back)
        + _button("next", t_plain("Next"), "→", walk.number is not None)
    )
    news = [undone.text(language()) if undone else _last_save(walk), added.text(language()) if added else ""]
    asks = {
        "undo-last": t_plain("Press Enter to take back your last save, or Esc to keep it."),
        "exclude": t_plain("Press Enter to exclude this session, or Esc to keep it."),
    }
    return (
        f'<div class="bar"><div class="tabs">{tabs}</div><div class="line">{moves}</div></div>'
        f'<div class="saved{"" if undone else " faint"}" role="status">{escape(" ".join(news).strip())}</div>'
    ) + "".join(f'<div class="ask" role="alert" data-ask="{do}" hidden>{escape(ask)}</div>' for do, ask in asks.items())


def card_html(walk: ReviewCursor, session: Session, blind: bool, refusal: Message | None) -> str:
    alerts = [message.text(language()) for message in (refusal, session.failure and session.failure.message) if message]
    if not walk.hold(session.number):
        alerts.append(t_plain("A colleague has this session open too."))
    marks = [*session.tags, *[t_plain("Flaky")] * session.flaky, *[t_plain("Excluded")] * session.excluded]
    second = walk.queue == "second"
    past = [] if blind else history(shared_store(), session.task_id, session.number)
    side = [
        f'<div class="line"><h3>{escape(t_plain("Session {id}", id=session.session_id))}</h3>',
        *(_text("tag", mark) for mark in marks),
        "</div>",
        *(f'<div class="alert" role="alert">{escape(alert)}</div>' for alert in alerts),
        _why_blind(second) if blind else _verdict(walk, session) + _present(past, not second) + _opinion(session),
        "" if second and not blind else _controls(session, second),
        _as_test(session, blind),
        _history(past),
        _criteria(walk.scoring.rule.label, walk.scoring.rule.criteria),
    ]
    conversation = _conversation(session, blind, not second)
    return f'<div class="card">{conversation}<div class="side">{"".join(side)}</div></div>'


def outcome_label(score: int | None, excluded: bool) -> str:
    return t_plain("Excluded") if excluded else score_label(score)


def _last_save(walk: ReviewCursor) -> str:
    """Also where a hidden score comes to light."""
    if not walk.saves:
        return ""
    store, save = shared_store(), walk.saves[-1]
    last = session_to_verify(store, walk.scoring, save.number)
    if save.is_opinion:
        return "".join(
            t_plain(
                "Saved your second opinion on session {id}: {yours}. {name} gave: {theirs}.",
                id=last.session_id,
                yours=score_label(opinion.score),
                name=opinion.first_author,
                theirs=score_label(opinion.first_score),
            )
            for opinion in list_opinions(store, last.task_id, last.number)
            if opinion.id == save.id
        )
    if last.verification_id != save.id:
        return ""
    return t_plain(
        "Saved session {id}: {yours}. The judge gave: {judge}.",
        id=last.session_id,
        yours=outcome_label(last.verified_score, last.excluded),
        judge=score_label(last.judge_score),
    )


def _why_blind(second: bool) -> str:
    if second:
        return _text("faint", t_plain("Second opinion: other scores are hidden. Yours replaces none, and is final."))
    return _text("faint", t_plain("Random audit: the judge's verdict is hidden until you have saved your score."))


def _conversation(session: Session, blind: bool, scores_replies: bool) -> str:
    turns = session.transcript.turns if session.transcript else ()
    # A lone reply has the session's score, which stands at the side.
    apart = len(turns) > 1 and session.state != "failed"
    grades = dict(enumerate(session.verdict.replies)) if session.verdict and not blind else {}
    parts = [context_html(session)]
    for index, turn in enumerate(turns):
        parts.append(turn_html(index + 1, turn))
        if grade := grades.get(index):
            parts.append(grade_html(grade, t_plain("Judge")) if apart else checks_html(grade, language()))
        if apart and scores_replies:
            name = t_plain("Your score for turn {n}", n=index + 1)
            parts.append(f'<div class="note line">{_text("faint", name)}{_scores(name, index)}</div>')
    return f'<div class="chat">{"".join(parts)}{ending_html(session)}</div>'


def _verdict(walk: ReviewCursor, session: Session) -> str:
    if session.verdict is None or session.judge_score is None:
        return _text("faint", STATES[session.state].text(language()))
    signs = (_text("sign", SIGNS[sign].text(language())) for sign in walk.queues.signs.get(session.number, ()))
    return _text("label", t_plain("Judge")) + grade_html(session.verdict.session) + "".join(signs)


def _present(past: Sequence[Verification], can_undo: bool) -> str:
    entry = next((entry for entry in past if not entry.undone), None)
    if entry is None:
        return ""
    title = _text("label", t_plain("Verified")) + (_button("undo", t_plain("Take back")) if can_undo else "")
    return f'<div class="line spread">{title}</div>{_entry(entry)}'


def _opinion(session: Session) -> str:
    return "".join(
        _text("label", t_plain("Second opinion"))
        + f'<div class="entry">{grade_html(Grade(opinion.score, opinion.reason))}'
        + f"{_text('note faint', f'{opinion.author} · {when(opinion.created_at)}')}</div>"
        + (_text("sign", t_plain("These two differ. The next score saved settles it.")) if opinion.in_conflict else "")
        for opinion in list_opinions(shared_store(), session.task_id, session.number)
    )


def _controls(session: Session, second: bool) -> str:
    if session.state == "to_play":
        return ""
    scorable, name, reason = session.state != "failed", t_plain("Your score"), escape(t_plain("Your reason"))
    teaches = t_plain("Why? The rule learns from your reasons. Press / to type, Ctrl+Enter to save.")
    hint = escape(t_plain("Why? Press / to type, Ctrl+Enter to save.") if second else teaches)
    return (
        (_text("label", name) + _scores(name, None) if scorable else "")
        + f'<textarea class="reason" aria-label="{reason}" placeholder="{hint}" maxlength="{LONGEST_REASON}" rows="3">'
        + f'</textarea><div class="line spread">{_button("save", t_plain("Confirm and next"), "Enter", scorable)}'
        + f"{'' if second else _button('exclude', t_plain('Exclude'), 'X')}</div>"
        + f'<div class="line spread draft">{_text("faint", t_plain("Not saved yet. Kept in this browser."))}'
        + f"{_button('discard', t_plain('Discard'))}</div>"
    )


def _as_test(session: Session, blind: bool) -> str:
    """A box for each reply's correct answer. The key that opens them goes to the reply that scored lowest."""
    turns = session.transcript.turns if session.transcript else ()
    asked = [index for index, turn in enumerate(turns) if turn.question is not None]
    if not asked:
        return ""
    scores = {} if blind else {n: score for n, score in enumerate(session.replies or ()) if score is not None}
    worst = min(asked, key=lambda index: scores.get(index, 2))
    boxes = "".join(
        f"<label>{escape(t_plain('Correct answer, turn {n}', n=n + 1) if turns[1:] else t_plain('Correct answer'))}"
        f'<textarea data-answer="{n}" {"data-worst" * (n == worst)} placeholder="{escape(turns[n].expected or "")}" '
        'rows="2"></textarea></label>'
        for n in asked
    )
    names = "".join(f'<option value="{escape(each.name)}"></option>' for each in list_sets(shared_store()))
    return (
        f'<details class="as-test" data-stays><summary>{escape(t_plain("Add to a test set"))} <kbd>+</kbd></summary>'
        f"{boxes}<label>{escape(t_plain('Test set'))}"
        f'<input list="desk-sets" maxlength="{LONGEST_NAME}"></label><datalist id="desk-sets">{names}</datalist>'
        f"{_button('add', t_plain('Add'), 'Ctrl+Enter')}</details>"
    )


def _scores(name: str, reply: int | None) -> str:
    """For a reply, or with None for the session."""
    buttons = "".join(
        f'<button data-score="{score}" style="--colour: {COLOURS[score]}">{escape(score_label(score))}</button>'
        for score in sorted(SCORES)
    )
    target = "" if reply is None else f' data-reply="{reply}"'
    return f'<div class="scores" role="group" aria-label="{escape(name)}"{target}>{buttons}</div>'


def _history(past: Sequence[Verification]) -> str:
    return _folded(t_plain("History"), "".join(map(_entry, past))) if any(e.undone for e in past) or past[1:] else ""


def _entry(entry: Verification) -> str:
    what = grade_html(Grade(entry.score, entry.reason))
    what = what or _text("note", f"{outcome_label(entry.score, entry.excluded)}  {entry.reason}")
    facts = [entry.author, when(entry.created_at), *[t_plain("Taken back")] * entry.undone]
    if entry.rule:
        facts.append(entry.rule)
    if len(entry.replies) > 1:
        facts.append(t_plain("Replies") + " " + " ".join(score_label(score)[0] for score in entry.replies))
    return f'<div class="entry">{what}{_text("note faint", " · ".join(facts))}</div>'


def _criteria(rule: str, criteria: Criteria) -> str:
    grades = Grade(2, criteria.usable), Grade(1, criteria.basic), Grade(0, criteria.unusable)
    wanted = (checks.label(check).text(language()) for check in criteria.checks)
    notes = (_text("note", text) for text in (criteria.session, criteria.background, *wanted) if text)
    return _folded(f"{t_plain('Rule')} · {rule}", "".join([*map(grade_html, grades), *notes]), "criteria")


def _folded(title: str, html: str, kind: str = "") -> str:
    return f'<details class="{kind}"{kind and " data-stays"}><summary>{escape(title)}</summary>{html}</details>'


def _button(action: str, label: str, key: str = "", enabled: bool = True) -> str:
    hint = key and f" <kbd>{key}</kbd>"
    return f'<button data-do="{action}"{"" if enabled else " disabled"}>{escape(label)}{hint}</button>'


def _text(kind: str, text: str) -> str:
    return f'<div class="{kind}">{escape(text)}</div>'
