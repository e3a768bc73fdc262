"""Pith's web app: `pith serve`, or `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from pith.engine.errors import InputError
from pith.pages.shell import navigation, style
from pith.pages.widgets import literal
from pith.server import downloads, startup
from pith.server.guard import Guard


def main() -> None:
    startup.wait_until_loaded()
    from pith.pages.widgets import actions, job_cards

    st.set_page_config(
        page_icon=style.ICON, layout="wide", initial_sidebar_state=style.SIDEBAR_PIXELS
    )
    page = st.navigation(navigation.pages(), expanded=True)
    st.set_page_config(page_title=f"{page.title} · Pith")
    style.apply()
    if startup.asks_for_sign_in():
        st.sidebar.button("Sign out", icon=":material/logout:", type="tertiary", on_click=st.logout)
    with navigation.showing(page):
        with st.container(key="notices"):  # always there, so that a notice moves no widget's place
            actions.announce()
            job_cards.announce()
        try:
            page.run()
        except InputError as error:
            literal.error(error)


def explain(error: Exception) -> bool:
    """For what is raised outside `main`: in a callback, a fragment or a dialog."""
    if isinstance(error, InputError):
        literal.error(error)
    return isinstance(error, InputError)


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    with startup.background():
        yield


startup.exit_unless_fit_to_start()
# With a plain script, a deep link after a restart would run its page without this file.
app = st.App(
    main,
    lifespan=lifespan,
    routes=[downloads.ROUTE],
    middleware=[Middleware(Guard)],
    on_script_error=explain,
)
