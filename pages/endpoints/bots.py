"""Bots: edit a draft, try it, and publish it as a version."""

import streamlit as st

from turnscore.core.bots import KINDS, platform_of, tidy_bot
from turnscore.core.bots.kit.platform import ON, Field
from turnscore.core.endpoints.profiles import publish_bot, save_bot
from turnscore.core.store.endpoints import Profile, versions_of
from turnscore.core.values.authors import current_person
from turnscore.core.values.i18n import Message
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.endpoints.form import Form, choose_profile
from turnscore.pages.endpoints.trials import show_trial, test_bot
from turnscore.pages.endpoints.versions import show_read_only, show_versions
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import demo_mark, explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import say, t, t_plain


def show() -> None:
    if not current_person().admin:
        show_read_only("bot", t("Bots"))
        return
    profile = choose_profile("bot", t("Bots"), t_plain("New bot"))
    editor, side = st.columns([3, 2], gap="large")
    if profile and profile.demo:
        editor.markdown(demo_mark(True) + " " + t("This bot runs inside turnscore and has no settings."))
    else:
        with editor.container(gap="xsmall"):  # so that its buttons fit a laptop's screen
            form = _editor(profile)
        with side:
            show_trial(form)
    with side:
        if profile and not all(version.is_function for version in show_versions(profile)):
            routes.link("new_task", t("Test it in a new task"), "play_arrow", bot=profile.id)


def _editor(profile: Profile | None) -> Form:
    form = Form("bot", profile, tidy_bot)
    note_key = f"note-{form.key}"  # it outlives the saving of a draft
    with row():
        form.name = form.field(st.text_input, t("Name"), "name", profile.name if profile else "")
        note = fields.kept(st.text_input, t("What changed in this version (optional)"), "", note_key) if profile else ""
    _settings(form)
    began_with = form.began_with()
    answer = st.container()  # above the buttons, which may stand at the foot of the window
    with row():
        release = st.button(t("Publish as a version"), type="primary")
        save, test = st.button(t("Save draft")), form.test_and_delete()
    with answer, explained():
        if release or save:
            draft = tidy_bot(form.draft()) if release else form.draft()
            saved = once(save_bot, shared_store(), form.own_id, form.name, draft, form.secret, began_with)
            notify(say(once(_publish, saved, note)) if release else t("Saved."))
            form.forget()
            if release:
                fields.forget(note_key)
            routes.go("bots", id=saved)
        if test:
            test_bot(form.target())
    return form


def _publish(bot_id: int, note: str) -> Message:
    before = next(iter(versions_of(shared_store(), bot_id)), None)
    version = publish_bot(shared_store(), bot_id, note)
    if before is None or before.number != version.number:
        return Message("Published as {name}.", name=version.label)
    if before != version:
        return Message("{name} has the new price. A price makes no new version.", name=version.label)
    return Message(
        "No new version: {name} has these settings. If the bot changed behind them, add a note.", name=version.label
    )


def _settings(form: Form) -> None:
    labels = {kind: say(platform_of(kind).label) for kind in KINDS}
    choices = {"options": KINDS, "format_func": labels.__getitem__, "required": True, "wrap": True}
    kind = form.field(st.pills, t("Platform"), "kind", form.start.kind, **choices)
    platform = platform_of(kind)
    st.caption(say(platform.help))
    form.connection(platform.example_url, platform.is_model)
    prompt = ""
    if platform.is_model:
        prompt = form.field(st.text_area, t("System prompt"), "prompt", form.start.prompt, height="content")
    options = {field.name: _option(form, field) for field in platform.fields if not field.evidence}
    if about_evidence := [field for field in platform.fields if field.evidence]:
        with st.expander(t("Tools and evidence")):
            options |= {field.name: _option(form, field) for field in about_evidence}
    form.keep(kind=kind, prompt=prompt, options=options)
    with st.expander(t("Advanced")):
        form.advanced(platform.is_model)


def _option(form: Form, field: Field) -> str:
    label, name, explanation = say(field.label), f"option-{field.name}", say(field.help)
    value = form.start.options.get(field.name, field.default)
    if field.form == "toggle":
        return ON if form.field(st.toggle, label, name, bool(value), help=explanation) else ""
    widget, size = (st.text_input, {}) if field.form == "line" else (st.text_area, {"height": "content"})
    return str(
        form.field(widget, label, name, value, help=explanation, placeholder=field.default or field.example, **size)
    )
