"""How far a set's generation has come."""

import streamlit as st

from core.i18n import Message
from core.store.testsets.generations import UNFINISHED, Generation, generations_of, get_generation
from core.workspace import shared_store
from pages import routes
from pages.widgets.layout import row
from pages.widgets.text import say, t

# Of a generation, and of each of its files.
STATES = {
    "waiting": ("gray", Message("Waiting")),
    "running": ("blue", Message("Running")),
    "done": ("green", Message("Done")),
    "partial": ("orange", Message("Partly done")),
    "failed": ("red", Message("Failed")),
    "empty": ("orange", Message("No cases")),
    "unused": ("gray", Message("Not used")),
}


def state_badge(state: str) -> str:
    colour, label = STATES[state]
    return f":{colour}-badge[{say(label)}]"


def tally(generation: Generation) -> str:
    count = t("{n:,} of {requested:,} generated", n=generation.generated, requested=generation.requested)
    return f"{state_badge(generation.status)} {count}"


@st.fragment(run_every=1)
def live_generation(generation_id: int) -> None:
    """Redraws itself each second, and the whole page once the generation ends."""
    generation = get_generation(shared_store(), generation_id)
    if generation is None or generation.status not in UNFINISHED:
        st.rerun()
    st.progress(generation.generated / generation.requested, tally(generation))


def generation_notice(set_id: int) -> None:
    """The generation under way, or else the latest."""
    if history := generations_of(shared_store(), set_id):
        with row():
            if unfinished := [each for each in history if each.status in UNFINISHED]:
                with st.container(width=400):
                    live_generation(unfinished[-1].id)
            else:
                st.markdown(tally(history[0]))
            routes.link("generate", t("Generation history"), "history", set=set_id)
