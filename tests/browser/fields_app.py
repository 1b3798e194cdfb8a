"""A form of every shared field, for test_fields.py. All browsers see one list of bots."""

from types import SimpleNamespace

import streamlit as st

from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.stock_words import translate_stock_words


@st.cache_resource
def bots():
    return [SimpleNamespace(id=1, name="Bank"), SimpleNamespace(id=2, name="Shop")]


def form():
    if st.button("Rename"):
        bots()[1].name = "Store"
        bots().insert(0, SimpleNamespace(id=3, name="Shop"))
    if st.button("Delete"):
        bots().pop()
    values = [
        fields.kept(st.text_input, "Key", "", "key", type="password"),
        fields.kept(st.multiselect, "Tags", [], "tags", options=["refunds", "fees"], accept_new_options=True),
        fields.kept(st.selectbox, "Set", "Old set", "set", options=["Old set"], accept_new_options=True),
        fields.number("Threshold", 1, 100, 80, "threshold"),
        [file.name for file in fields.upload("Files", ["csv"], "files")],
        pick("Bot", bots(), lambda bot: bot.name, bots()[0], "bot").id,
    ]
    if st.button("Save"):
        st.text(str(values))


translate_stock_words()
with explained():
    st.navigation([st.Page(form), st.Page(lambda: st.title("Elsewhere"), title="away", url_path="away")]).run()
