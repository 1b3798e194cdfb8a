"""What the bots view and the judge models view have in common."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st
from msgspec.structs import astuple, replace

from turnscore.core.calls.settings import read_parameters, tidy_endpoint, tidy_key, write_parameters
from turnscore.core.endpoints.keys import target_for
from turnscore.core.endpoints.profiles import differ, forget_key, remove_profile
from turnscore.core.endpoints.trials import list_models
from turnscore.core.store.endpoints import Profile, Role, get_key, key_is_lost, list_profiles, unfinished_tasks
from turnscore.core.store.logs import get_log, log_size
from turnscore.core.values.endpoints import Endpoint, Price, Target
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, row
from turnscore.pages.widgets.text import t, t_plain, when

TASKS_NAMED = 3


def choose_profile(role: Role, title: str, new_label: str) -> Profile | None:
    """The view's heading, with the choice of what to edit. None is a new one, which comes before the demo's."""
    profiles = list_profiles(shared_store(), role)
    options = {str(profile.id): profile.name for profile in profiles if not profile.demo} | {"new": f"＋ {new_label}"}
    options |= {str(profile.id): profile.name for profile in profiles}
    asked = url.held("id", next(iter(options)))  # or a click meant for one that is then deleted would act on the next
    if asked not in options:
        url.forget_defaults()
        raise UserError("It has been deleted meanwhile.")
    with heading(title):
        label = t("Choose one to edit")
        chosen = url.choice(st.selectbox, label, "id", options, asked, label_visibility="collapsed", width=360)
        if chosen != "new":
            st.button(new_label, icon=":material/add:", on_click=url.put, kwargs={"id": "new"})
    return next((profile for profile in profiles if str(profile.id) == chosen), None)


def key_field(endpoint_id: int | None, address: str, key: str, label: str) -> str:
    """What was typed. A stored key never comes back to the browser."""
    stored = endpoint_id is not None and bool(get_key(shared_store(), endpoint_id, address))
    hint = t_plain("Stored. Leave empty to keep it.") if stored else t_plain("None is stored for this address")
    typed = fields.kept(
        st.text_input,
        label,
        "",
        type="password",
        autocomplete="new-password",
        placeholder=hint,
        help=t("It is stored encrypted, is never shown again, and is sent only to this address."),
        key=key,
    )
    lost = endpoint_id is not None and key_is_lost(shared_store(), endpoint_id, address)
    if lost:
        st.warning(
            t(
                "The stored key cannot be read, since the file secret.key is lost or damaged. Put that file back in "
                "the store's folder, or enter the key again."
            )
        )
    if endpoint_id and (stored or lost):
        _offer_to_forget(endpoint_id, address, f"{key}-forget")
    return typed


def _offer_to_forget(endpoint_id: int, address: str, key: str) -> None:
    if st.button(t("Forget the stored key"), key, type="tertiary", icon=":material/key_off:"):
        what = t("The stored key for this address goes. Tasks that need it will stop until you type it again.")
        confirm_delete(what, lambda: forget_key(shared_store(), endpoint_id, address))


class Form:
    """Each method draws some fields and keeps what was typed. Nothing is checked until `draft` is called.

    Its numbers have no limits of their own, so that a refusal shows by the buttons, and not in a closed section.
    """

    def __init__(self, role: Role, profile: Profile | None, tidy: Callable[[Endpoint], Endpoint]) -> None:
        self.profile, self.own_id, self.tidy = profile, profile.id if profile else None, tidy
        self.key, self.start = f"{role}-{self.own_id or 'new'}", profile.draft if profile else Endpoint()
        self.name = self.secret = self._parameters = self._not_whole = ""
        self._prices: list[float | None] = []
        self._typed: dict[str, Any] = {}

    def field(self, widget: Callable[..., Any], label: str, name: str, start: Any, **options: Any) -> Any:
        return fields.kept(widget, label, start, f"{self.key}-{name}", **options)

    def number(self, label: str, name: str, start: float | None, step: float, unset: str, **options: Any) -> Any:
        """With an int for its `step`, it takes only whole numbers."""
        value = fields.any_number(label, start, f"{self.key}-{name}", step, placeholder=unset, **options)
        if value is None or isinstance(step, float):
            return value
        if not value.is_integer():
            self._not_whole = label
        return int(value)

    def keep(self, **typed: Any) -> None:
        self._typed |= typed

    def connection(self, example: str, is_model: bool) -> None:
        with row(vertical_alignment="bottom"):
            address = self.field(st.text_input, t("Address (base URL)"), "url", self.start.url, placeholder=example)
            model = self.field(st.text_input, t("Model name"), "model", self.start.model, width=170) if is_model else ""
            wants_list = is_model and st.button(t("List models"), f"{self.key}-list")
        self.keep(url=address, model=model)
        below, as_saved = st.container(), ""
        with suppress(UserError):  # what is no address has no key
            as_saved = tidy_endpoint(Endpoint(url=address)).url
        self.secret = key_field(self.own_id, as_saved, f"{self.key}-key", t("API key"))
        if is_model:
            with below, explained():
                self._offer_models(address, wants_list)

    def _offer_models(self, address: str, fetch: bool) -> None:
        key, state = f"{self.key}-models-{address}", st.session_state
        if fetch:
            target = target_for(
                shared_store(), self.own_id, tidy_endpoint(Endpoint(url=address)), tidy_key(self.secret)
            )
            with st.spinner(t("Calling…")):
                url.visit()[key] = list_models(target)

        def take() -> None:
            state[f"{self.key}-model"] = state[key] or state[f"{self.key}-model"]

        if key in url.visit():
            names = url.visit()[key]
            hint = t_plain("Choose one") if names else t_plain("It lists none")
            st.selectbox(t("Models at this address"), names, None, key=key, on_change=take, placeholder=hint)

    def advanced(self, is_model: bool) -> None:
        start, usual = self.start, Endpoint()
        if is_model:
            typed, example = write_parameters(start.parameters), '{"temperature": 0.2}'
            self._parameters = self.field(
                st.text_input, t("Parameters (JSON)"), "parameters", typed, placeholder=example
            )
        with row():
            timeout = self.number(t("Timeout (seconds)"), "timeout", float(start.timeout), 1.0, str(usual.timeout))
            retries = self.number(t("Retries"), "retries", start.retries, 1, str(usual.retries))
        self.keep(timeout=usual.timeout if timeout is None else timeout)
        self.keep(retries=usual.retries if retries is None else retries)
        labels = {"tokens_in": t("Price of a million tokens in"), "tokens_out": t("Price of a million tokens out")}
        labels["tokens_cached"] = t("Price of a million cached tokens in")
        prices = [each if each is None else float(each) for each in astuple(start.price)] if start.price else [None] * 3
        with row():
            self._prices = [
                self.number(label, name, price, 0.1, t_plain("Not set"))
                for (name, label), price in zip(labels.items(), prices, strict=True)
            ]

    def began_with(self) -> Profile | None:
        """What was stored when the form was filled in. If a colleague has saved since, asks whose settings count."""
        if not (profile := self.profile):
            return None
        began: dict[str, Profile] = st.session_state.setdefault("forms-began-with", {})
        with suppress(UserError):
            if not differ(profile, replace(profile, name=self.name, draft=self.tidy(self.draft()))):
                began[self.key] = profile
        if differ(profile, began.setdefault(self.key, profile)):
            st.warning(
                t("Someone saved other settings at {time}, while this form was open.", time=when(profile.updated_at))
            )
            with row():
                st.button(t("Load theirs"), on_click=self.forget)
                st.button(t("Keep mine"), on_click=began.update, args=({self.key: profile},))
        return began[self.key]

    def forget(self) -> None:
        fields.forget(self.key)
        st.session_state.get("forms-began-with", {}).pop(self.key, None)

    def test_and_delete(self) -> bool:
        """Draws the Test and Delete buttons, and returns whether Test was pressed."""
        test, profile = st.button(t("Test connection"), icon=":material/cable:"), self.profile
        if profile and st.button(t("Delete"), icon=":material/delete:"):
            confirm_delete(_what_goes(profile), lambda: _delete(profile))
        return test

    def draft(self) -> Endpoint:
        if self._not_whole:
            raise UserError("“{field}” takes a whole number.", field=self._not_whole)
        sent, received, cached = self._prices or (None, None, None)
        price = None if sent is None or received is None else Price(sent, received, cached)
        if price is None and any(each is not None for each in self._prices):
            raise UserError("Give both prices, or neither.")
        return replace(self.start, **self._typed, parameters=read_parameters(self._parameters), price=price)

    def target(self) -> Target:
        """The unsaved draft, with the typed key or else the one stored for its address."""
        return target_for(shared_store(), self.own_id, self.tidy(self.draft()), tidy_key(self.secret))


def _what_goes(profile: Profile) -> str:
    parts = [t("“{name}” goes, with its versions and keys. Tasks keep their results.", name=profile.name)]
    if (log := get_log(shared_store(), profile.id)) and (logged := log_size(shared_store(), log)):
        parts.append(t("**Its log of {n:,} {n:conversation|conversations} goes too.**", n=logged))
    if tasks := unfinished_tasks(shared_store(), profile.id):
        names = ", ".join(tasks[:TASKS_NAMED] + ["…"] * (len(tasks) > TASKS_NAMED))
        parts.append(
            t(
                "**{n:,} unfinished {n:task uses|tasks use} it**, and cannot go on without its key: {names}",
                n=len(tasks),
                names=names,
            )
        )
    return "\n\n".join(parts)


def _delete(profile: Profile) -> None:
    remove_profile(shared_store(), profile.id)
    url.forget_defaults()
    url.put(id=None)
