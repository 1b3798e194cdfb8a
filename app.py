"""The server: start-up, shut-down and the dashboard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from core import demo
from core.authors import acting_as, identify_with, local_person
from core.running import background, control, findings, generating, optimising
from core.workspace import shared_store
from pages import frame
from pages.account_parts import server


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    store = shared_store()
    identify_with(server.person_of_thread)
    with acting_as(local_person()):
        for kind in (control, optimising, findings, generating):
            kind.resume_interrupted(store)
        demo.add_to_new_store(store)
    server.announce()
    yield
    background.interrupt_all(store)


def main() -> None:
    frame.show()


app = st.App(main, lifespan=lifespan, middleware=[Middleware(server.gate)], on_script_error=frame.show_error)
