"""The analyst's list of categories, on the Train page."""

from typing import Any

import streamlit as st

from pith.pages.parts import literal
from pith.services import categories


def choose() -> dict[str, Any]:
    """The fields of a recipe that start it from categories; none if there are no categories."""
    typed = st.text_area(
        "Categories, one a line, with keywords after a colon if you like",
        placeholder="Delivery: late, courier\nPrices\nThe app",
    )
    upload = st.file_uploader("Or a file: one a line, or columns name, keywords and examples")
    if upload:
        listed = categories.read(upload.getvalue(), upload.name)
    elif typed.strip():
        listed = categories.from_lines(typed)
    else:
        return {}
    literal.chips(category.name for category in listed)
    further = st.toggle(
        "Find further topics beside these",
        True,
        help="If off, texts that fit no category are marked uncertain.",
    )
    return {"categories": listed, "keep_to_list": not further}
