"""Judge models: add, test and choose the default."""

import streamlit as st
from msgspec.structs import replace

from core.llm.settings import read_parameters, tidy_endpoint, tidy_key
from core.running.access import target_for
from core.running.profiles import save_judge
from core.running.trying import try_judge
from core.store.endpoints import Profile, delete_profile, list_profiles, versions_of
from core.values import Target
from core.workspace import default_judge, set_default_judge, shared_store
from pages import routes
from pages.widgets import endpoint_form as form
from pages.widgets.layout import confirm_delete, explained, heading, notify, row
from pages.widgets.text import say, t, t_plain


def show() -> None:
    store = shared_store()
    with heading(t("Judge models")):
        profile = form.choose_profile(list_profiles(store, "judge"), t_plain("New judge model"))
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
            default = default_judge(store)
            is_default = default is not None and default.endpoint_id == profile.id
            if (
                st.toggle(t("Default judge for new tasks"), is_default, key=f"default-{profile.id}-{is_default}")
                != is_default
            ):
                set_default_judge(store, None if is_default else profile.id)
                st.rerun()
            form.show_versions(versions_of(store, profile.id))


def _editor(profile: Profile | None) -> None:
    store, own_id = shared_store(), profile.id if profile else None
    name, start = (profile.name, profile.draft) if profile else form.pick_preset("judge")
    key = f"judge-{own_id or name}"
    name = st.text_input(t("Name"), name, key=f"{key}-name")
    address = form.address_field(start, key)
    model = st.text_input(t("Model name"), start.model, key=f"{key}-model")
    secret = form.key_field(profile, address, key)
    with st.expander(t("Advanced")):
        parameters, draft = form.parameters_field(start, key), form.limit_fields(start, key)
        room = st.number_input(
            t("Most characters of conversation in one call"),
            500,
            5_000_000,
            start.context_chars,
            500,
            key=f"{key}-room",
            help=t("A longer session is judged in several parts."),
        )
    with row():
        save = st.button(t("Save"), type="primary")
        test = st.button(t("Test connection"), icon=":material/cable:")
        if profile and st.button(t("Delete"), icon=":material/delete:"):
            what = t("“{name}” goes, with its versions and keys. Tasks keep their results.", name=profile.name)
            confirm_delete(what, lambda: delete_profile(store, profile.id))
    if save or test:
        with explained():
            draft = replace(draft, url=address, model=model, parameters=read_parameters(parameters), context_chars=room)
            if save:
                saved = save_judge(store, own_id, name, draft, secret)
                notify(t("Saved."))
                routes.go("judges", id=saved)
            _test(target_for(store, own_id, tidy_endpoint(draft), tidy_key(secret)))


def _test(target: Target) -> None:
    with st.spinner(t("Calling…")):
        verdict = try_judge(target)
    if verdict.failure:
        st.error(say(verdict.failure.message))
    else:
        st.success(
            t(
                "Connected. It gave a correct sample reply a {score}: {reason}",
                score=verdict.session.score,
                reason=verdict.session.reason,
            )
        )
