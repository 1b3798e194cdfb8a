"""Judge models: add, test and choose the default."""

import streamlit as st

from turnscore.core.calls.settings import PRESETS, tidy_judge
from turnscore.core.endpoints.profiles import default_judge, save_judge, set_default_judge
from turnscore.core.store.endpoints import Profile
from turnscore.core.values.authors import current_person
from turnscore.core.values.plans import JUDGE_CONCURRENCY
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.endpoints.form import Form, choose_profile
from turnscore.pages.endpoints.trials import test_judge
from turnscore.pages.endpoints.versions import show_read_only, show_versions
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import t, t_plain


def show() -> None:
    if not current_person().admin:
        show_read_only("judge", t("Judge models"))
        return
    profile = choose_profile("judge", t("Judge models"), t_plain("New judge model"))
    st.caption(
        t(
            "Any OpenAI-compatible model can judge. Without one, the key-content judge compares each reply with its "
            "expected answer."
        )
    )
    editor, side = st.columns([3, 2], gap="large")
    with editor:
        _editor(profile)
    if profile:
        with side:
            _default_toggle(profile)
            show_versions(profile)


def _default_toggle(profile: Profile) -> None:
    is_default = default_judge(shared_store()).endpoint_id == profile.id
    if st.toggle(t("Default judge for new tasks"), is_default, key=f"default-{profile.id}-{is_default}") != is_default:
        set_default_judge(shared_store(), None if is_default else profile.id)
        st.rerun()


def _editor(profile: Profile | None) -> None:
    form = Form("judge", profile, tidy_judge)
    name = profile.name if profile else _preset(form)
    form.name = form.field(st.text_input, t("Name"), "name", name)
    form.connection("https://api.example.com/v1", is_model=True)
    with st.expander(t("Advanced")):
        form.advanced(is_model=True)
        with row():
            label, why = (
                t("Most characters in one call, with the rule"),
                t("A longer session is judged in several parts."),
            )
            room = form.number(label, "room", form.start.context_chars, 500, t_plain("Not set"), help=why)
            at_once = form.number(t("Calls at once"), "concurrency", form.start.concurrency, 1, str(JUDGE_CONCURRENCY))
        form.keep(context_chars=room, concurrency=at_once)
    began_with = form.began_with()
    with row():
        save, test = st.button(t("Save"), type="primary"), form.test_and_delete()
    with explained():
        if save:
            saved = once(save_judge, shared_store(), form.own_id, form.name, form.draft(), form.secret, began_with)
            notify(t("Saved."))
            form.forget()
            routes.go("judges", id=saved)
        if test:
            test_judge(form.target())


def _preset(form: Form) -> str:
    """It fills in its own settings, and leaves the key, the prices and a typed name alone."""

    def fill_in() -> None:
        if st.session_state[f"{form.key}-preset"]:
            unnamed = st.session_state.get(f"{form.key}-name", "") in ("", *PRESETS)
            for name in ["url", "model", "timeout", "room", "concurrency"] + ["name"] * unnamed:
                fields.forget(f"{form.key}-{name}")

    name = form.field(st.pills, t("Start from a preset"), "preset", None, options=list(PRESETS), on_change=fill_in)
    form.start = PRESETS.get(name, form.start)
    return name or ""
