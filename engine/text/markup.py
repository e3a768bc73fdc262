"""The readable text of a cell that a system has marked up: in HTML, Markdown or a wiki's manner.

Each kind is undone only where a cell shows a sure sign of it, so "a < b" and a question about a
`<div>` stay as they are. Stored runs clean by these rules: a change needs a new switch.
"""

import html
import re
from collections.abc import Callable
from functools import cache
from html.entities import html5

from pith.engine.text import html_tags

_BLOCKS = frozenset(
    """
    address article aside blockquote body br center dd details div dl dt figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header hr html li main nav ol p pre section summary table tbody tfoot
    thead tr ul
    """.split()  # noqa: SIM905
)
_UNSEEN = frozenset({"head", "script", "style", "title", "xml", "svg"})
_INLINE = frozenset(
    """
    a abbr b base big caption cite code col colgroup del em font i img input ins kbd label link mark
    meta nobr picture q s small source span strike strong sub sup td th time tt u wbr
    """.split()  # noqa: SIM905
)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9:]*)[\s/>]", re.IGNORECASE)
# Beside an element that is closed: a tag that has been put to use, or a line break within words.
_HTML = re.compile(
    r"<(?:a|img|span|font|div|p|table|td|meta) [^<>]{0,300}=[^<>]*+>(?! [a-z])|<!doctype html"
    r"|^<!--|\S<(?:br|p|li) ?/?>|<(?:br|p|li) ?/?>[^\s?.,]|\w <br ?/> \w|(?:<br ?/?>\s*){2}",
    re.IGNORECASE | re.MULTILINE,
)
LONGEST_MARKDOWN = 20_000  # characters; the rest is left as it is, since rendering is slow
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,9});")
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n|\\r")
_ESCAPED_BREAK_IN_USE = re.compile(r"\\r\\n|\\n\\n|[\w.,!?]\\n(?:[A-Z0-9-]|$)|[.,!?]\\n\w")
_MARKDOWN = re.compile(
    r"\]\((?:https?:|mailto:|/|\S{1,300}\.\w{2,4}\))|^ {0,3}(?:```|#{1,6} \S.*\n|#{2,6} \S"
    r"|[-*] \[[ xX]\] )"
    r"|(?<![\w*])\*\*[^\s*][^*\n]{0,300}(?<=[^\s(,])\*\*(?![\w*])|~~\w[^~\n]{0,300}~~"
    r"|^\|? ?:?-{3,}:? ?\|"
    r"|^_[^\W_]{1,40} [^_\n]{1,300}_$",
    re.MULTILINE,
)
_TICK_BOX = re.compile(r"^\[[ xX]\] ", re.MULTILINE)
_MACROS = "code|noformat|quote|panel|color|anchor|info|note|tip|warning|expand|html|[*_+-]"
_ATTACHMENT = r"![^\s!|][^!|\n]{0,200}\.(?i:png|jpe?g|gif|bmp|svg|pdf)(?:\|[^!\n]{0,200})?!"
_BB_TAGS = "b|i|u|s|url|img|quote|code|color|size|list|spoiler|h[1-3]"
_WIKI = re.compile(
    rf"\{{(?:{_MACROS})(?::[^{{}}\n]{{0,200}})?\}}|^(?:h[1-6]|bq)\. |{_ATTACHMENT}"
    rf"|\[[~^][^\]\n]{{1,200}}\]"
    rf"|\[[^\[\]|\n]{{0,200}}\|(?:https?:|mailto:)|^\|\|.+\|\||^={{2,6}}[^=\n]{{1,200}}={{2,6}}$"
    rf"|\{{\{{\w+ [\w -]{{1,80}}\}}\}}|\'{{3}}\w"
    rf"|(?i:\[/(?:{_BB_TAGS})\])",
    re.MULTILINE,
)
_WIKI_RULES = tuple(
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\{(?:color|[*_+-])(?::[^{}\n]{0,200})?\}", ""),
        (rf"\{{(?:{_MACROS})(?::[^{{}}\n]{{0,200}})?\}}|\\\\(?=\s)", "\n"),
        (rf"{_ATTACHMENT}|\[[~^][^\]\n]{{1,200}}\]|(?i:\[img\][^\[]{{0,500}})", " "),
        (rf"(?i:\[/?(?:{_BB_TAGS}|\*)(?:=[^\]\n]{{0,500}})?\])|\'{{2,}}", ""),
        (r"\[\[(?:[^\[\]|]{0,200}\|)?([^\[\]]{1,200})\]\]", r"\1"),
        (r"\[([^\[\]|\n]{0,200})\|[^\[\]\n]{1,2000}\]", r"\1"),
        (r"\[(https?:[^\[\]\s]{1,2000})\]", r"\1"),
        (r"\{\{([^{}\n]{1,500})\}\}", r"\1"),
        (r"^ ?(?:(?:h[1-6]|bq)\. |[*#-]{1,4} |-{4,}$)|^={2,6}|={2,6}$|\((?:[/x!?i]|on|off)\)", ""),
        (r"\|+", " "),
        (r"(?<!\w)([*_+^~-])(\w(?:(?!\1).){0,300})(?<!\s)\1(?!\w)", r"\2"),
    )
)
# Whatever any of the above could match holds one of these.
SIGNS = r"[<&*~|\\\[{]|_x00|^_|^ {0,3}[#`=]|^(h[1-6]|bq)\. |\.\w{3,4}!|\'{3}"
_SIGNS = re.compile(SIGNS, re.MULTILINE)
_SPACES = re.compile(r"[^\S\n]+")
_BLANK_LINES = re.compile(r"\n{3,}")


def readable(cell: str) -> str:
    if not _SIGNS.search(cell):
        return cell
    text = _unescaped_breaks(cell)
    if "<" not in text and _is_html(unescaped := _unescaped(text)):
        text = unescaped  # it was escaped once more on its way out
    is_html = _is_html(text)
    if _WIKI.search(text):
        text = _from_wiki(text)
    if _MARKDOWN.search(text) and not text.lstrip().lower().startswith(("<p", "<div", "<html")):
        start, rest = text[:LONGEST_MARKDOWN], text[LONGEST_MARKDOWN:]
        text = _TICK_BOX.sub("", _from_html(_markdown_renderer(is_html)(start))) + rest
    else:
        text = _from_html(text) if is_html else _unescaped(text)
    if text == cell:
        return cell
    lines = (_SPACES.sub(" ", line).strip() for line in text.replace("\u200b", "").splitlines())
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def _is_html(text: str) -> bool:
    return bool(_closed(text) & (_BLOCKS | _UNSEEN | _INLINE | {"o:p"}) or _HTML.search(text))


def _closed(text: str) -> set[str]:
    """The elements that are both opened and closed."""
    tags = {(slash, name.lower()) for slash, name in _TAG.findall(text)}
    return {name for slash, name in tags if slash and ("", name) in tags}


def _unescaped(text: str) -> str:
    """Only entities that end as they should: `html.unescape` would take "&copy" out of a link."""

    def character(entity: re.Match[str]) -> str:
        is_known = entity[1][0] == "#" or f"{entity[1]};" in html5
        return html.unescape(f"&{entity[1]};") if is_known else entity[0]

    return _ENTITY.sub(character, text)


def _unescaped_breaks(text: str) -> str:
    """A workbook writes a carriage return as _x000D_, and a log a line's end as \\n."""
    text = _ESCAPED_CHARACTER.sub(
        lambda code: {10: "\n", 13: "\r"}.get(int(code[1], 16), " "), text
    )
    is_path = "\\" in _ESCAPED_BREAK.sub("", text) or ":\\" in text.replace(":\\r\\n", "")
    return (
        _ESCAPED_BREAK.sub("\n", text)
        if _ESCAPED_BREAK_IN_USE.search(text) and not is_path
        else text
    )


def _from_wiki(text: str) -> str:
    """Jira's and Confluence's markup, MediaWiki's, and the BBCode of forums and game stores."""
    for pattern, replacement in _WIKI_RULES:
        text = pattern.sub(replacement, text)
    return text


@cache
def _markdown_renderer(with_html: bool) -> Callable[[str], str]:
    from markdown_it import MarkdownIt  # slow to import

    parser = MarkdownIt("commonmark", {"html": with_html, "breaks": True})
    return parser.enable(["table", "strikethrough"]).render


def _from_html(text: str) -> str:
    keeps_lines = not re.search(r"<(?:br|p|div|td|li)\b", text, re.IGNORECASE)
    unseen = _UNSEEN & (_closed(text) | {"head"})  # a <script> that never ends is only spoken of
    shown = _Shown(unseen, keeps_lines=keeps_lines)
    for piece in html_tags.pieces(text, opaque=unseen & {"script", "style"}):
        if piece.kind == "start":
            shown.start(piece.tag, piece.text)
        elif piece.kind == "end":
            shown.end(piece.tag)
        else:
            shown.write(piece.text)
    return "".join(shown.pieces)


class _Shown:
    """Lines as a browser would show them. What is quoted gets a ">", as in a plain mail."""

    def __init__(self, unseen: frozenset[str], *, keeps_lines: bool) -> None:
        self._unseen = unseen
        self.pieces: list[str] = []
        self._depth = dict.fromkeys([*_UNSEEN, "pre", "blockquote"], 0)
        self._keeps_lines, self._is_new_line = keeps_lines, True

    def start(self, tag: str, written: str) -> None:
        if tag == "body":  # the head need not have been closed
            self._depth["head"] = 0
        if tag not in _BLOCKS | self._unseen | _INLINE and not re.fullmatch(r"\w{1,4}:\w+", tag):
            self.write(written)  # an address, or List<String>
        self._part(tag, 1)

    def end(self, tag: str) -> None:
        if tag != "br":
            self._part(tag, -1)

    def write(self, data: str) -> None:
        if not (self._keeps_lines or self._depth["pre"]):
            data = data.replace("\r", " ").replace("\n", " ")
        if any(self._depth[tag] for tag in self._unseen) or (
            self._is_new_line and not data.strip(" ")
        ):
            return
        self.pieces.append("> " * (self._is_new_line and self._depth["blockquote"] > 0) + data)
        self._is_new_line = False

    def _part(self, tag: str, step: int) -> None:
        if tag in self._depth:
            self._depth[tag] = max(self._depth[tag] + step, 0)
        if tag == "br" or (tag in _BLOCKS and not self._is_new_line):
            self.pieces.append("\n")
            self._is_new_line = True
        elif tag in ("td", "th", "img"):
            self.write(" ")
