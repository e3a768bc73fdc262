"""Show how a file was read, and let the analyst overrule it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pith.engine.tables import SEPARATORS, Column, ReadOptions
from pith.pages.parts import literal

_ENCODINGS = (
    "utf-8", "utf-16", "cp1252", "mac_roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255",
    "cp1256", "gb18030", "big5", "cp932", "cp949",
)  # fmt: skip
DATE_ORDERS = {"dmy": "Day first (31/12)", "mdy": "Month first (12/31)"}
_SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}


def detected(options: ReadOptions) -> list[str]:
    """A short phrase for each thing that was detected."""
    facts = [
        options.format and options.format.upper(),
        options.encoding and f"Encoding: {options.encoding}",
        options.separator and f"Separator: {_separator_name(options.separator)}",
        options.sheet and f"Sheet: {options.sheet}",
        options.skip_rows and f"{literal.counted(options.skip_rows, 'title row')} skipped",
        options.header_rows is not None and literal.counted(options.header_rows, "header row"),
        options.date_order and DATE_ORDERS[options.date_order],
    ]
    return [fact for fact in facts if isinstance(fact, str)]


def options_form(now: ReadOptions, sheets: Sequence[str], key: str) -> ReadOptions | None:
    """The analyst's choices, once submitted. What is left empty is detected."""
    hints = {name: value for name, value in asdict(now).items() if value is not None}
    if now.separator:
        hints["separator"] = _separator_name(now.separator)

    def pick(
        place: DeltaGenerator, label: str, name: str, choices: Sequence[Any], **more: Any
    ) -> Any:
        hint = f"Detect (now {hints[name]})" if name in hints else "Detect"
        return place.selectbox(label, choices, None, key=f"{key}-{name}", placeholder=hint, **more)

    with st.form(key, border=False):
        grid = [*st.columns(3), *st.columns(3)]
        chosen = {
            "encoding": pick(grid[0], "Encoding", "encoding", _ENCODINGS, accept_new_options=True),
            "separator": pick(grid[1], "Separator", "separator", list(SEPARATORS)),
            "sheet": pick(grid[2], "Sheet", "sheet", sheets, disabled=not sheets),
            "skip_rows": pick(grid[3], "Title rows to skip", "skip_rows", range(51)),
            "header_rows": pick(grid[4], "Header rows", "header_rows", range(4)),
            "date_order": pick(
                grid[5], "Date order", "date_order", list(DATE_ORDERS), format_func=DATE_ORDERS.get
            ),
        }
        return ReadOptions(**chosen) if st.form_submit_button("Read it this way") else None


def about(column: Column) -> str:
    """What is worth knowing of a column beyond its kind."""
    if column.kind != "date":
        return literal.counted(column.distinct, "different value")
    if not (column.first and column.last):
        return "day and month cannot be told apart"
    return f"{column.first[:10]} to {column.last[:10]}"


def warn_of_dates(columns: Sequence[Column]) -> None:
    for column in columns:
        if column.unreadable:
            examples = ", ".join(f"“{cell}”" for cell in column.unreadable_examples)
            message = (
                f"“{column.label}” has {literal.counted(column.unreadable, 'unreadable date')}, "
                f"such as {examples}. Those rows are coded, but left out of trends."
            )
            st.warning(literal.markdown(message))


def _separator_name(separator: str) -> str:
    return _SEPARATOR_NAMES.get(separator, separator)
