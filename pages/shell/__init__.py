"""What surrounds every screen: navigation, the chosen file, the tab's memory and the styles."""

from streamlit import config

# `streamlit run pages/topics.py` would serve that page without app.py, and so without its guard.
if config._server_mode == "starlette-managed":
    raise RuntimeError("A page cannot be served alone. Start Pith with `pith serve`.")
