"""Charts and widgets that pages share."""

from streamlit import config

# `streamlit run pages/texts.py` would serve that page without app.py, and so without its guard.
if config._server_mode == "starlette-managed":
    raise RuntimeError("A page cannot be served alone. Start Pith with `pith serve`.")
