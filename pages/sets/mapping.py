"""How one sheet is read: its header row, which column holds what, and who the bot is."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import streamlit as st

from turnscore.core.files.fields import Field
from turnscore.core.files.sheet import TOP_ROWS, Sheet
from turnscore.core.files.workbooks import column_letters
from turnscore.core.testsets.importing import as_log
from turnscore.core.testsets.mapping import columns
from turnscore.core.testsets.mapping.columns import Columns, Mapping
from turnscore.pages.sets.tables import show_table
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.text import escape, say, t, t_plain

USUAL = (Field.QUESTION, Field.EXPECTED, Field.HISTORICAL_REPLY, Field.SESSION_ID, Field.TURN, Field.TAGS)
SCORES = (Field.SCORE, Field.SESSION_SCORE, Field.REASON)
NONE = -1  # a selectbox takes None for "nothing chosen yet"
ROWS_SHOWN, COLUMNS_SHOWN, MOST_SPEAKERS = 4, 12, 200

Remember = Callable[..., Any]  # remember(function, *arguments) calls it once for this sheet


class Answer(NamedTuple):
    mapping: Mapping | None  # None leaves the sheet out
    settled: bool


def ask_mapping(sheet: Sheet, key: str, remember: Remember, headless: bool, one_of_many: bool, for_log: bool) -> Answer:
    """A lone table starts open, as does a sheet that needs an answer. One with no known header may hold only notes."""
    sure = remember(columns.guess).sure
    icon = f":material/{'check_circle' if sure else 'help'}:"
    with st.container(gap="xxsmall"):
        with st.expander(
            say(sheet.place()), not (sure and (one_of_many or sheet.format)), icon=icon, key=f"{key}-open"
        ):
            wanted: bool | None = True
            if headless:
                wanted = _ask_if_cases(sheet, key)
            elif one_of_many:
                wanted = fields.kept(st.toggle, t("Import this sheet"), True, f"{key}-use")
            answer = _ask(sheet, key, remember, for_log) if wanted else Answer(None, wanted is not None)
        if sheet.format:
            st.caption(t("Recognised as a file of {tool}.", tool=sheet.format))
        elif one_of_many and answer.mapping:
            names = columns.column_names(sheet, answer.mapping.header_row)
            pairs = (f"{say(field.label)} ← {escape(names[at])}" for field, at in answer.mapping.columns.items())
            st.caption(" · ".join(pairs))
    return answer


def _ask_if_cases(sheet: Sheet, key: str) -> bool | None:
    _raw_rows(sheet, None)
    label = t("No header of this sheet is known. Does it hold cases?")
    answers = {True: t("Yes, import it"), False: t("No, leave it out")}
    start: bool | None = None
    return fields.kept(
        st.radio, label, start, f"{key}-cases", options=list(answers), index=None, format_func=answers.get
    )


def _ask(sheet: Sheet, key: str, remember: Remember, for_log: bool) -> Answer:
    first = remember(columns.guess)
    header_row = 0 if sheet.keyed else _header_row(sheet, first.mapping.header_row, key)
    best = first if header_row == first.mapping.header_row else remember(columns.guess_under, header_row)
    _raw_rows(sheet, header_row)
    key = f"{key}-{header_row}"
    chosen, bots = _columns(sheet, as_log(sheet, best.mapping) if for_log else best.mapping, key), []
    if columns.is_call_log(chosen):
        names, likely = remember(_speakers, header_row, chosen[Field.SPEAKER], chosen[Field.TEXT])
        label, key_of_bots = t("Which speaker is the bot?"), f"{key}-bots-{chosen[Field.SPEAKER]}"
        options = {"options": names, "placeholder": t_plain("None"), "select_all": False}
        bots = fields.kept(st.multiselect, label, likely, key_of_bots, **options)
    mapping = Mapping(header_row, chosen, tuple(bots))
    if len(set(chosen.values())) < len(chosen):
        st.warning(t("One column is read into two fields. Check that you mean it."))
    if best.doubt is None:
        return Answer(mapping, True)
    st.warning(t("Please check the mapping: {doubt}.", doubt=best.doubt))
    return Answer(mapping, fields.kept(st.checkbox, t("This mapping is right"), False, f"{key}-right"))


def _header_row(sheet: Sheet, found: int | None, key: str) -> int | None:
    labels = {NONE: t_plain("No header: every row is data")}
    for number, cells in sheet.rows[:TOP_ROWS]:
        labels[number] = t_plain("Row {n}: {text}", n=number, text=", ".join(filter(None, cells))[:80])
    chosen = pick(t("Header row"), list(labels), labels.__getitem__, found or NONE, f"{key}-header", width=520)
    return None if chosen == NONE else chosen


def _raw_rows(sheet: Sheet, header_row: int | None) -> None:
    indexes = range(min(columns.width(sheet, header_row), COLUMNS_SHOWN))
    titles = columns.header(sheet, header_row)
    header = [f"{column_letters(index)}  {columns.cell_at(titles, index)}" for index in indexes]
    below = [(n, cells) for n, cells in sheet.rows[: TOP_ROWS + ROWS_SHOWN] if n > (header_row or 0)]
    rows = [[n, *(columns.cell_at(cells, index) for index in indexes)] for n, cells in below[:ROWS_SHOWN]]
    show_table([t_plain("Row"), *header], rows, longest=60)


def _columns(sheet: Sheet, best: Mapping, key: str) -> Columns:
    names = {NONE: "–"} | dict(enumerate(columns.column_names(sheet, best.header_row)))

    def pickers(wanted: Sequence[Field]) -> Columns:
        options = {"options": list(names), "format_func": names.get, "width": 170}
        with row(vertical_alignment="bottom"):
            chosen = {
                field: fields.kept(
                    st.selectbox, say(field.label), best.columns.get(field, NONE), f"{key}-{field}", **options
                )
                for field in wanted
            }
        return {field: index for field, index in chosen.items() if index != NONE}

    usual = USUAL if Field.QUESTION in best.columns else ()
    shown = [*usual, *(field for field in Field if field in best.columns and field not in usual)]
    chosen = pickers(shown)
    with st.expander(
        t("More fields: checks, evidence, call logs, scenarios, people's scores"), type="compact", key=f"{key}-more"
    ):
        chosen |= pickers([field for field in Field if field not in (*shown, *SCORES)])
        st.caption(
            t("Scores that people gave the historical replies (0, 1 or 2) count as verified in a recorded task.")
        )
        return chosen | pickers(SCORES)


def _speakers(sheet: Sheet, header_row: int | None, speaker: int, text: int) -> tuple[list[str], list[str]]:
    """The names to offer, and those that look like the bot. A log may have a name for every customer."""
    mapping = Mapping(header_row, {Field.SPEAKER: speaker, Field.TEXT: text})
    likely = list(columns.with_speakers(sheet, mapping).mapping.bot_speakers)
    return list(dict.fromkeys(likely + columns.speakers(sheet, mapping)[:MOST_SPEAKERS])), likely
