"""What Pith needs of Streamlit beyond its public API. Each has a test that depends on it."""

import sys

from streamlit.runtime import memory_media_file_storage
from streamlit.runtime.scriptrunner_utils.script_run_context import get_script_run_ctx

# Past this size Streamlit knows a download by a few samples of it, and would serve an earlier
# export in place of one that differs in a single code.
memory_media_file_storage._PARTIAL_HASH_THRESHOLD = sys.maxsize  # type: ignore[misc]


def forget_fragments() -> None:
    """Have Streamlit refuse any further request for a fragment of the page on show.

    The browser sends a timer's tick or a second click with the address that it has, until the next
    page reaches it. Streamlit would run that request last, and so end on an empty page.
    """
    if context := get_script_run_ctx():
        context.fragment_storage.clear()


def is_back_or_forward() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)
