"""What Pith needs of Streamlit beyond its public API. Each has a test that depends on it."""

from collections.abc import Callable
from typing import cast

from streamlit import runtime
from streamlit.runtime import fragment
from streamlit.runtime.scriptrunner_utils.script_run_context import get_script_run_ctx


def forget_fragments() -> None:
    """Have Streamlit refuse any further request for a fragment of the page on show.

    The browser sends a timer's tick or a second click with the address that it has, until the next
    page reaches it. Streamlit would run that request last, and so end on an empty page.
    """
    if context := get_script_run_ctx():
        context.fragment_storage.clear()


def repeat_on_page(draw: Callable[[], None], page: str | None, seconds: float) -> None:
    """Run a fragment that every page has, but under a name of this page's own.

    Under one name it would outlive `forget_fragments`, since the next page brings it back.
    """
    named = fragment._fragment(draw, run_every=seconds, additional_hash_info=str(page))
    cast("Callable[[], None]", named)()


def is_back_or_forward() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


def session_id() -> str:
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else ""


def is_closed(session: str) -> bool:
    return runtime.exists() and not runtime.get_instance().is_active_session(session)
