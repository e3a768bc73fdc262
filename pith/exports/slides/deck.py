"""A deck on a template: its slides, with their titles, text and tables."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from typing import IO, Any
from xml.sax.saxutils import escape

from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.shapes import PP_PLACEHOLDER as KIND
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn

from pith.exports.slides.measures import Box, Text, clipped, fitted, height_of
from pith.exports.slides.template import TITLES, Template, of_kind

NOTE_SIZE, LEAST_TITLE, USUAL_TITLE = 10, 11, 18
PADDING = 2  # above and below a cell's text
CELL_MARGIN = 4
SOFT = "soft"  # a fill of the first accent, through which the slide shows
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class Deck:
    def __init__(self, template: Template, title: str) -> None:
        self.template, self._title = template, title
        self._titles: set[str] = set()
        self._sizes: list[tuple[Any, float]] = []  # the titles of content, and what each needs
        about = template.file.core_properties
        about.title, about.author, about.last_modified_by = printable(title)[:255], "", ""
        about.created = about.modified = datetime.now(UTC)

    def cover(self, title: str, lines: Sequence[str], *, is_divider: bool = False) -> None:
        layout = self.template.divider if is_divider else self.template.cover
        subtitles = of_kind(layout, KIND.SUBTITLE) or of_kind(layout, KIND.BODY)
        self._start(layout, title)
        if subtitles:
            self._fill(self._placeholder(subtitles[0]), subtitles[0], lines)
        elif layout is self.template.content:
            self.text([Text(line, 18, gap=6) for line in lines], self.template.room)

    def slide(self, title: str, *notes: str) -> Box:
        """Starts a slide, on which what is added next goes. Returns the room above its notes."""
        size = self._start(self.template.content, title)
        self._sizes.append((self.title, size))
        texts, box = self._notes(notes)
        if texts:
            self.text(texts, box, MSO_ANCHOR.BOTTOM)
        return self.room(*notes)

    def room(self, *notes: str) -> Box:
        """That a slide with these notes would have."""
        room = self.template.room
        return room._replace(height=room.height - self._notes(notes)[1].height - 8)

    def _notes(self, notes: Sequence[str]) -> tuple[list[Text], Box]:
        room = self.template.room
        texts = [Text(note, NOTE_SIZE, "faint") for note in notes if note]
        texts = fitted(texts, room._replace(height=0.2 * room.height))
        return texts, room.below(room.height - height_of(texts, room.width))

    def text(self, texts: Sequence[Text], box: Box, anchor: MSO_ANCHOR = MSO_ANCHOR.TOP) -> None:
        frame = self.shapes.add_textbox(*self.emu(box)).text_frame
        frame.word_wrap, frame.vertical_anchor = True, anchor
        frame.auto_size = MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        paragraphs = "".join(map(self._paragraph, fitted(texts, box)))
        frame._txBody[2:] = list(parse_xml(f"<a:txBody {nsdecls('a')}>{paragraphs}</a:txBody>"))

    def heading(self, words: str, box: Box) -> Box:
        """Over a chart. Returns the room below."""
        text = clipped(Text(words, 13, bold=True), box.width, 3)
        height = height_of([text], box.width)
        self.text([text], box._replace(height=height))
        return box.below(height + 6)

    def block(self, box: Box, colour: str) -> None:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *self.emu(box))
        shape.element.remove(shape.element.find(qn("p:style")))  # the theme's shadow and outline
        self.paint(shape.fill, colour)

    def table(
        self,
        rows: Sequence[Sequence[Text]],
        box: Box,
        widths: Sequence[float],
        heights: Sequence[float],
        *,
        worded: int = 1,
        has_header: bool = True,
    ) -> None:
        """The first columns are `worded`, and set to the left; the others hold figures."""
        place = self.emu(box._replace(width=sum(widths), height=sum(heights)))
        table = self.shapes.add_table(len(rows), len(widths), *place).table
        table.horz_banding, table.first_row = False, has_header
        table._tbl.tblPr.find(qn("a:tableStyleId")).text = _NO_STYLE
        for column, width in zip(table.columns, self.emu(widths), strict=True):
            column.width = width
        for number, (row, texts) in enumerate(zip(table._tbl.tr_lst, rows, strict=True)):
            rule = "faint" if has_header and not number else "rule"
            cells = (self._cell(t, "l" if n < worded else "ctr", rule) for n, t in enumerate(texts))
            row[:] = list(parse_xml(f"<a:tr {nsdecls('a')}>{''.join(cells)}</a:tr>"))
            (row.h,) = self.emu([heights[number]])

    def save(self, sink: IO[bytes]) -> None:
        """Titles that had to shrink share one size, but for a very long one."""
        full = self.template.lettering(of_kind(self.template.content, *TITLES)[0]).size
        usual = min(max(min((size for _, size in self._sizes), default=full), USUAL_TITLE), full)
        for shape, size in self._sizes if usual < full else ():
            self._resize(shape, min(size, usual))
        self.template.file.save(sink)

    def emu(self, lengths: Sequence[float]) -> list[int]:
        return [round(length * self.template.unit) for length in lengths]

    def font_size(self, size: float) -> int:
        """In EMU, to the nearest half point below."""
        return max(int(size * self.template.unit / 6350 + 0.01), 2) * 6350

    def tint(self, colour: Any, name: str) -> None:
        colour.theme_color, brightness = self.template.colours[name]
        if brightness:
            colour.brightness = brightness

    def paint(self, fill: Any, name: str) -> None:
        fill.solid()
        self.tint(fill.fore_color, "accent1" if name == SOFT else name)
        if name == SOFT:  # a lighter shade of a deep colour would be garish
            fill.fore_color._color._xClr.append(parse_xml(f'<a:alpha {nsdecls("a")} val="45000"/>'))

    def _start(self, layout: Any, title: str) -> float:
        """With no placeholder that would stay empty. Returns the size of the title."""
        self.shapes = self.template.file.slides.add_slide(layout).shapes
        for shape in list(self.shapes):
            shape.element.getparent().remove(shape.element)
        again = (f"{title} ({number})" if number > 1 else title for number in count(1))
        title = next(t for t in map(printable, again) if t not in self._titles)
        self._titles.add(title)
        original = of_kind(layout, *TITLES)[0]
        self.title = self._placeholder(original)
        for marginal in of_kind(layout, KIND.FOOTER, KIND.SLIDE_NUMBER) * (len(self._titles) > 1):
            self._marginal(marginal)
        return self._fill(self.title, original, [title])

    def _placeholder(self, original: Any) -> Any:
        self.shapes.clone_placeholder(original)
        return self.shapes[-1]

    def _marginal(self, original: Any) -> None:
        """A layout's footer and slide number show only on a slide that has them too."""
        shape = self._placeholder(original)
        # Without a place of its own, LibreOffice sets it in Times.
        shape.left, shape.top = original.left or 0, original.top or 0
        shape.width, shape.height = original.width or 0, original.height or 0
        frame = shape.text_frame
        if original.placeholder_format.type == KIND.SLIDE_NUMBER:
            field = parse_xml(
                f'<a:fld {nsdecls("a")} id="{{C1FF6DA9-008F-8B48-92A6-B652298478BF}}" '
                f'type="slidenum"><a:rPr lang="en-US"/><a:t>{len(self._titles)}</a:t></a:fld>'
            )
            frame.paragraphs[0]._p.append(field)
        elif original.has_text_frame and original.text_frame.text.strip():
            frame.text = original.text_frame.text
        else:
            look = self.template.lettering(original)
            frame.text = clipped(Text(printable(self._title), look.size), look.box.width, 1).words

    def _fill(self, shape: Any, original: Any, lines: Sequence[str]) -> float:
        """In the placeholder's own look, smaller only where it would not fit. Returns the size."""
        look, lines = self.template.lettering(original), list(map(printable, lines))
        gap = 0.3 * look.size * (len(lines) > 1)
        shown = [line.upper() if look.capitals else line for line in lines]
        texts = [Text(line, look.size, bold=look.bold, gap=gap) for line in shown]
        texts = fitted(texts, look.box, LEAST_TITLE)
        # A title is never cut: it is the finding.
        is_title = original.placeholder_format.type in TITLES
        each = zip(lines, shown, texts, strict=True)
        shape.text = "\n".join(a if is_title or b == t.words else t.words for a, b, t in each)
        if texts[0].size < look.size:
            self._resize(shape, texts[0].size)
        return texts[0].size

    def _resize(self, shape: Any, size: float) -> None:
        for run in (run for paragraph in shape.text_frame.paragraphs for run in paragraph.runs):
            run.font.size = self.font_size(size)

    # Paragraphs and cells are written as XML, which is ten times as fast as by their properties.
    def _paragraph(self, text: Text, align: str = "l") -> str:
        (indent,), size = self.emu([text.indent]), self.font_size(text.size) // 127
        gap = round(text.gap * self.template.unit / 127)
        font = f'sz="{size}" b="{text.bold:d}">{self._solid(text.colour)}'
        return (
            f'<a:p><a:pPr marL="{indent}" indent="0" algn="{align}"><a:spcAft>'
            f'<a:spcPts val="{gap}"/></a:spcAft></a:pPr><a:r><a:rPr {font}</a:rPr>'
            f"<a:t>{escape(printable(text.words))}</a:t></a:r>"
            f"<a:endParaRPr {font}</a:endParaRPr></a:p>"
        )

    def _cell(self, text: Text, align: str, rule: str) -> str:
        across, down = self.emu([CELL_MARGIN, PADDING])
        bare = "".join(f'<a:ln{side} w="0"><a:noFill/></a:ln{side}>' for side in "LR")
        return (
            f"<a:tc><a:txBody><a:bodyPr/><a:lstStyle/>{self._paragraph(text, align)}</a:txBody>"
            f'<a:tcPr marL="{across}" marR="{across}" marT="{down}" marB="{down}" anchor="ctr">'
            f'{bare}<a:lnB w="6350">{self._solid(rule)}</a:lnB><a:noFill/></a:tcPr></a:tc>'
        )

    def _solid(self, name: str) -> str:
        colour, brightness = self.template.colours[name]
        shade = f'<a:lumMod val="{round(1e5 * (1 - abs(brightness)))}"/>' * bool(brightness)
        shade += f'<a:lumOff val="{round(1e5 * brightness)}"/>' * (brightness > 0)
        paint = f'<a:schemeClr val="{colour.xml_value}">{shade}</a:schemeClr>'
        return f"<a:solidFill>{paint}</a:solidFill>"


def row_height(texts: Sequence[Text], widths: Sequence[float]) -> float:
    pairs = zip(texts, widths, strict=False)
    return 2 * PADDING + max(height_of([t], width - 2 * CELL_MARGIN) for t, width in pairs)


def printable(text: str) -> str:
    """On one line. XML has no way to hold a control character."""
    return " ".join(re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text).split())
