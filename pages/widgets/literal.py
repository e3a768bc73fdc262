"""Show the analyst's text as it was typed.

Streamlit renders Markdown, images included, in labels, captions and messages. Text from a file
therefore goes through these functions, or into `st.text`, `st.dataframe` or a select option.
"""

import re
from collections.abc import Iterable
from html import escape
from typing import Literal

import streamlit as st

from pith.charts.shapes import shortened as shortened
from pith.engine.tables.table import count

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
QUOTE_CHARACTERS = 700
counted = count


def markdown(text: str) -> str:
    """For a place that takes only Markdown."""
    return _PUNCTUATION.sub(r"\\\1", " ".join(text.split()))


def error(fault: Exception | str) -> None:
    st.error(markdown(str(fault)), icon=":material/error:")


def note(message: str) -> None:
    st.info(markdown(message), icon=":material/info:")


def caption(text: str, width: Literal["stretch", "content"] = "stretch") -> None:
    st.html(f'<p class="pith-caption">{escape(text)}</p>', width=width)


def question(text: str) -> None:
    st.html(f'<p class="pith-question" dir="auto">{escape(text)}</p>')


def heading(text: str, colour: str | None = None, *, narrow: bool = False) -> None:
    """A `narrow` heading leaves room for controls right beside it."""
    markup = f'<h3 class="pith-heading" dir="auto">{dot(colour)}{escape(text)}</h3>'
    st.html(markup, width="content" if narrow else "stretch")


def chips(labels: Iterable[str], colours: Iterable[str] = ()) -> None:
    dots = iter(colours)
    spans = (
        f'<span class="pith-chip">{dot(next(dots, None))}{escape(label)}</span>' for label in labels
    )
    st.html(f'<div class="pith-chips">{" ".join(spans)}</div>')


def quotes(texts: Iterable[str], colour: str) -> None:
    blocks = (
        f'<blockquote class="pith-quote" dir="auto" style="border-color:{colour}">'
        f"{escape(shortened(text, QUOTE_CHARACTERS))}</blockquote>"
        for text in texts
    )
    st.html(f"<div>{''.join(blocks)}</div>")


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """For cells that must be read to their end, which a data frame would cut off."""
    head = "".join(f"<th>{escape(heading)}" for heading in headings)
    body = "".join(
        "<tr>" + "".join(f'<td dir="auto">{escape(cell)}' for cell in row) for row in rows
    )
    st.html(f'<table class="pith-table"><tr>{head}{body}</table>')


def dot(colour: str | None) -> str:
    return f'<span class="pith-dot" style="background:{colour}"></span>' if colour else ""


def entries(text: str, separator: str) -> tuple[str, ...]:
    """Of a list that was typed."""
    return tuple(entry.strip() for entry in text.split(separator) if entry.strip())
