"""From uploaded files to the cases that they would add. Nothing is stored here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, get_args

import streamlit as st
from streamlit.typing import UploadedFile

from turnscore.core.files.reading import EXTENSIONS, read_tables
from turnscore.core.files.sheet import MAX_MEGABYTES, Sheet
from turnscore.core.files.writing import TableFormat
from turnscore.core.store.sets import CaseSet
from turnscore.core.testsets.importing import Mapped, Report, assemble
from turnscore.core.testsets.mapping import columns
from turnscore.core.testsets.matching import Addition, plan_addition
from turnscore.core.testsets.merging import Incoming
from turnscore.core.testsets.writing import template
from turnscore.core.values.base import digest
from turnscore.core.workspace import shared_store
from turnscore.pages.sets.mapping import ask_mapping
from turnscore.pages.sets.tables import show_sample
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.text import language, say, t, t_plain

T = TypeVar("T")

NOTES_SHOWN = 20


def ask_files(subject: str = "") -> list[UploadedFile]:
    """Each subject keeps its own files, until `forget_files`."""
    label = t("Spreadsheets, call logs or JSON Lines, as they are")
    files = fields.upload(label, EXTENSIONS, f"import-files-{subject}", max_upload_size=MAX_MEGABYTES)
    _templates()
    if not files:
        st.session_state.pop("import", None)
    return files


def forget_files() -> None:
    st.session_state.pop("import", None)
    fields.forget("import")


def preview(files: Sequence[UploadedFile], target: CaseSet | None, offer: Callable[[list[Incoming]], None]) -> None:
    """Asks how to read each sheet, and shows the outcome. Once nothing is left to settle, `offer` draws the button."""
    # One spinner in a place of its own: any that came and went between the sheets would reset their expanders.
    waiting, body = st.empty(), st.container()
    with waiting, st.spinner(t("Reading…")), body, explained():
        mapped, settled, inputs = ask_mappings(files)
        st.subheader(t("What will be added"), anchor=False)
        imported = kept("cases", inputs, lambda: assemble(mapped))
        plan = partial(plan_addition, shared_store(), target.id if target else None, imported.incoming)
        addition = kept("addition", (inputs, target), plan)
        _counts(imported.report, addition)
        with st.container():
            if not settled:
                st.info(t("Answer the questions above to go on."))
            elif addition.new or addition.updated:
                offer(imported.incoming)
            else:
                st.info(t("There is nothing new in these files."))
        _evidence(imported.report, addition)


def _templates() -> None:
    with row(gap="small"):
        st.caption(t("Starting from nothing? Fill in a template:"), width="content")
        for format in get_args(TableFormat):
            content, name = partial(template, format, language()), f"{t_plain('test-set-template')}.{format}"
            st.download_button(
                format.upper(), content, name, icon=":material/download:", type="tertiary", on_click="ignore"
            )


def ask_mappings(files: Sequence[UploadedFile], for_log: bool = False) -> tuple[Mapped, bool, str]:
    """The sheets with their mappings, whether no doubt is left, and a key that changes with either."""
    read = {f.file_id: kept(f.file_id, None, partial(read_tables, f.name, f.getvalue())) for f in files}
    sheets, answers = [sheet for each in read.values() for sheet in each], []
    st.subheader(t("How the columns are read"), anchor=False)
    for file_id, own in read.items():
        memories = [partial(_remember, f"{file_id}-{index}", sheet) for index, sheet in enumerate(own)]
        any_sure = any(remember(columns.guess).sure for remember in memories)
        for index, (sheet, remember) in enumerate(zip(own, memories, strict=True)):
            headless = any_sure and remember(columns.find_header) is None
            answers.append(
                ask_mapping(sheet, f"import-{file_id}-{index}", remember, headless, len(sheets) > 1, for_log)
            )
    mappings = [answer.mapping for answer in answers]
    settled = all(answer.settled for answer in answers)
    return list(zip(sheets, mappings, strict=True)), settled, digest(list(read), mappings)


def _counts(report: Report, addition: Addition) -> None:
    with row():
        st.metric(t("New cases"), f"{len(addition.new):,}")
        st.metric(t("Already in the set"), f"{len(addition.known):,}", help=t("They are not added again."))
        if addition.updated:
            st.metric(t("Of those, to update"), f"{len(addition.updated):,}")
        st.metric(t("Repeats"), f"{report.repeats:,}", help=t("Equal to an earlier case in these files, and kept."))
        st.metric(t("Rows skipped"), f"{report.skipped_rows:,}")
    if addition.scored:
        st.info(
            t(
                "{n:,} {n:case|cases} already in the set will take the people's scores given here, in place of any "
                "{n:it|they} had.",
                n=addition.scored,
            )
        )


def show_report(report: Report) -> None:
    for note in report.notes[:NOTES_SHOWN]:
        st.caption(say(note))
    if report.skipped:
        with st.expander(t("What is skipped, and why"), len(report.skipped) <= 3, icon=":material/warning:"):
            st.text("\n".join(note.text(language()) for note in report.skipped))


def _evidence(report: Report, addition: Addition) -> None:
    show_report(report)
    if addition.updated:
        with st.expander(t("The first cases to update, as they will be"), True):
            show_sample(list(addition.updated.values()))
    elif addition.known:
        with st.expander(t("The first cases that are already in the set")):
            show_sample(addition.known)
    if addition.new:
        st.caption(t("The first new cases:"))
        show_sample(addition.new)


def _remember(key: str, sheet: Sheet, function: Callable[..., T], *arguments: object) -> T:
    return kept((key, function.__name__), arguments, lambda: function(sheet, *arguments))


def kept(slot: object, inputs: object, make: Callable[[], T]) -> T:
    """Every click reruns the page, and a large file takes seconds to read, so each step keeps its last result."""
    results: dict[object, tuple[object, Any]] = st.session_state.setdefault("import", {})
    if slot not in results or results[slot][0] != inputs:
        results[slot] = inputs, make()
    result: T = results[slot][1]
    return result
