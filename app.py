"""The server: start-up, shut-down and the dashboard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from core import demo
from core.running import background, control, findings, optimising
from core.workspace import shared_store
from pages import frame


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    store = shared_store()
    for kind in (control, optimising, findings):
        kind.resume_interrupted(store)
    demo.add_to_new_store(store)
    yield
    background.interrupt_all(store)


def main() -> None:
    frame.show()


app = st.App(main, lifespan=lifespan, on_script_error=frame.show_error)
