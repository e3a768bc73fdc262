"""Tell the tags of some HTML from its text.

Python's own parser changes from one patch release to the next, and a stored run must clean its
texts as it always did. This reads faulty HTML as that of Python 3.11.7 does, and must not change.
"""

import html
import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

_NAME = r"[a-zA-Z][^\t\n\r\f />\0]*+"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|(?!["'])[^\s>]*+)"""
_ATTRIBUTE = rf"""(?<=[\s/"'])[^\s/>][^\s/=>]*+(?:\s*=+\s*{_VALUE})?"""
_MARKUP = re.compile(
    rf"""
    <(?P<opened>{_NAME}) (?:\s|/(?!>)|{_ATTRIBUTE})*+ (?P<empty>/)?>
    | </(?:\s*+(?=[a-zA-Z0-9]++\s*>))? (?P<closed>[a-zA-Z][a-zA-Z0-9]*+(?=\s*>)|{_NAME}) [^>]*+>
    | <!--.*?--\s*>
    | <(?!!--)[/!?][^>]*+>
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_NO_TAG = re.compile(r"<(?![^<>]*+>)")


class Piece(NamedTuple):
    kind: Literal["text", "start", "end"]
    text: str  # a start tag's is as it was written
    tag: str = ""


def pieces(source: str, opaque: Collection[str]) -> Iterator[Piece]:
    """Comments and declarations give none, and nor does what an `opaque` element holds."""
    # What is never closed is text, and would otherwise take quadratic time.
    source = _COMMENT.sub(lambda comment: "" if comment[1] else html.escape(comment[0]), source)
    source, at = _NO_TAG.sub("&lt;", source).replace("<![", "<! ["), 0
    while found := _MARKUP.search(source, at):
        yield Piece("text", html.unescape(source[at : found.start()]))
        at, tag = found.end(), (found["opened"] or found["closed"] or "").lower()
        if found["opened"]:
            yield Piece("start", found[0], tag)
        if found["closed"] or found["empty"]:
            yield Piece("end", "", tag)
        elif tag in opaque:
            end = re.compile(rf"</\s*(?ai:{tag})\s*>").search(source, at)
            at = end.start() if end else len(source)
    yield Piece("text", html.unescape(source[at:]))
