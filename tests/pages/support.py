"""Views run in this process by Streamlit's `AppTest`, with no server or browser."""

from functools import cache
from importlib import import_module

from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

from turnscore.pages.routes import VIEWS

# Each new `AppTest` would read the metadata of every installed package, which takes longer than most pages.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


def _script(draw):
    import streamlit as st

    from turnscore.pages import routes
    from turnscore.pages.widgets.layout import explained
    from turnscore.pages.widgets.once import note_click

    note_click()
    st.navigation([routes.page(name) for name in routes.VIEWS], position="hidden")  # links need their pages known
    name = st.session_state.opened
    if st.session_state.get("destination") and name == st.session_state.view:  # a browser would follow the link
        name, query = st.session_state.destination
        st.session_state.opened = name
        st.query_params.from_dict(query)
    routes.enter(name)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
    with explained():
        draw(name)


class Tab:
    """One person's browser tab. `app` is its `AppTest`. Every step runs the page, and fails on an exception in it."""

    def __init__(self, view, language="en", **query):
        self.app = AppTest.from_function(_script, args=(self._draw,), default_timeout=60)
        self.app.session_state.language = language
        self._own = {}
        self.go(view, **query)

    def go(self, view, **query):
        """To a view of `pages.routes` by its name, or to a function that draws one."""
        if callable(view):
            self._own[view.__name__], view = view, view.__name__
        self.app.session_state.opened = view
        self.app.query_params = {name: str(value) for name, value in query.items()}
        return self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, "\n".join([self.app.exception[0].message, *self.app.exception[0].stack_trace])
        return self

    def speak(self, language):
        self.app.session_state.language = language
        return self.run()

    def field(self, label):
        """The first widget or metric with this label."""
        labelled = [each for each in self.app if hasattr(each, "value") and getattr(each, "label", None)]
        found = [each for each in labelled if _plain(each.label) == label]
        assert found, f"no {label!r} among {[each.label for each in labelled]}"
        return found[0]

    def fill(self, label, value):
        self.field(label).set_value(value)
        return self.run()

    def choose(self, label, *options):
        """By the text shown, in a picker of `pages.widgets.pickers`. Give any other list its value with `fill`."""
        field = self.field(label)
        tokens = {text: token for token, text in self.app.session_state.visit[f"{field.key}-labels"].items()}
        values = [tokens[option] for option in options]
        return self.fill(label, values if field.type == "multiselect" else values[0])

    def shown(self, label):
        """The text that a selectbox shows, or a multiselect's texts."""
        field = self.field(label)
        name = field.format_func
        return list(map(name, field.value)) if field.type == "multiselect" else name(field.value)

    def click(self, label):
        self.field(label).click()
        return self.run()

    @property
    def view(self):
        return self.app.session_state.view

    @property
    def errors(self):
        return [_plain(each.value) for each in self.app.error]

    @property
    def text(self):
        """All that is written on the page, toasts and HTML included, without Markdown's escapes."""
        texts = [getattr(getattr(each, "proto", None), name, "") for each in self.app for name in ("label", "body")]
        return _plain("\n".join(text for text in texts if text and isinstance(text, str)))

    def _draw(self, name):
        (self._own.get(name) or import_module(f"turnscore.pages.{VIEWS[name].module}").show)()


def _plain(markdown):
    return markdown.replace("\\", "").replace("\u2060", "")
