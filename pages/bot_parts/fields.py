"""The choice of a platform, and the fields that it asks for."""

import streamlit as st

from core.bots import KINDS, platform_of
from core.bots.kit.platform import ON, Field
from core.store.endpoints import Profile
from core.values import Endpoint
from pages.widgets.endpoint_form import Form
from pages.widgets.text import say, t


def bot_form(profile: Profile | None, key: str) -> Form:
    saved = profile.draft if profile else Endpoint()
    labels = {kind: say(platform_of(kind).label) for kind in KINDS}
    kind = st.pills(
        t("Platform"),
        KINDS,
        default=saved.kind,
        format_func=labels.__getitem__,
        required=True,
        wrap=True,
        key=f"{key}-kind",
    )
    platform = platform_of(kind)
    st.caption(say(platform.help))
    form = Form(profile, saved if kind == saved.kind else Endpoint(kind), f"{key}-{kind}")
    form.connection(platform.example_url, platform.is_model)
    if platform.is_model:
        form.keep(prompt=st.text_area(t("System prompt"), form.start.prompt, "content", key=f"{form.key}-prompt"))
    form.keep(options={field.name: _option(form, field) for field in platform.fields})
    with st.expander(t("Advanced")):
        form.advanced(platform.is_model)
    return form


def _option(form: Form, field: Field) -> str:
    label, value = say(field.label), form.start.options.get(field.name, field.default)
    key, explanation = f"{form.key}-option-{field.name}", say(field.help)
    if field.form == "toggle":
        return ON if st.toggle(label, bool(value), key=key, help=explanation) else ""
    if field.form == "line":
        return st.text_input(label, value, key=key, help=explanation, placeholder=field.default)
    return st.text_area(label, value, key=key, help=explanation, placeholder=field.default, height="content")
