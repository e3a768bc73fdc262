"""Pith's web app: `pith serve`, or `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from pith.engine.errors import InputError
from pith.pages.parts import editing, literal, navigation, style
from pith.services import server


def main() -> None:
    st.set_page_config(page_icon=style.ICON, layout="wide")
    page = st.navigation(navigation.pages(), expanded=True)
    st.set_page_config(page_title=f"{page.title} · Pith")
    style.apply()
    editing.announce()
    try:
        page.run()
    except InputError as error:
        literal.error(error)


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    with server.background():
        yield


# With a plain script, a deep link after a restart would run its page without this file.
app = st.App(main, lifespan=lifespan)
