"""The server: start-up, shut-down and the dashboard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Mount, Route

from turnscore.core import demo
from turnscore.core.api.server import create_api, create_otlp, health
from turnscore.core.background.lifecycle import interrupt_all, resume_all
from turnscore.core.cli import address
from turnscore.core.log import log, start_logging
from turnscore.core.process import allow_more_open_files
from turnscore.core.schedules.housekeeping import keeping_house
from turnscore.core.schedules.scheduler import keeping_time
from turnscore.core.store.database import StoreError
from turnscore.core.values.authors import acting_as, identify_with, local_person
from turnscore.core.workspace import shared_store
from turnscore.pages import frame
from turnscore.pages.admin import server


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    start_logging()
    allow_more_open_files()
    st.set_option("logger.enableRich", False)  # it prints an exception's text, past the log
    store = shared_store()
    identify_with(server.person_of_thread)
    host, port, certificate = (st.get_option(f"server.{name}") for name in ("address", "port", "sslCertFile"))
    with address.published(store.home, host, port, bool(certificate)):  # first, so that a command waits for the server
        with acting_as(local_person()):
            resume_all(store)
            with suppress(StoreError):  # people can still read and export on a full disk
                demo.add_to_new_store(store)
        server.announce()
        log.info("Started, with the store in %s", store.home)
        with keeping_time(store), keeping_house(store):
            yield
    interrupt_all(store)
    store.close()
    log.info("Stopped. Unfinished work goes on at the next start")


def main() -> None:
    frame.show()


app = st.App(
    main,
    lifespan=lifespan,
    routes=[Route("/health", health), Mount("/api", create_api(shared_store)), Mount("/v1", create_otlp(shared_store))],
    middleware=[Middleware(server.gate)],
    on_script_error=frame.show_error,
)
