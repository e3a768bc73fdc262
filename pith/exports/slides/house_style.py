"""Pith's own template, which is read like any other."""

import io
import re
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.opc.constants import RELATIONSHIP_TYPE as RT
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

FONT = "Arial"
COLOURS = {
    "dk1": "1C2524",
    "lt1": "FFFFFF",
    "dk2": "0B3B38",
    "lt2": "CFE8E4",
    "accent1": "0F766E",
    "accent2": "E07B39",
    "accent3": "4C78C9",
    "accent4": "9A6BC4",
    "accent5": "C44545",
    "accent6": "93A030",
}
_COVER, _TEXT, _DIVIDER, _TITLE_ONLY = _KEPT = 0, 1, 2, 5  # of python-pptx's layouts


def template() -> bytes:
    file: Any = Presentation()
    master, layouts = file.slide_master, list(file.slide_layouts)
    file.slide_width, file.slide_height = Pt(960), Pt(540)
    del file.element.sldSz.attrib["type"]
    for number, layout in enumerate(layouts):
        if number not in _KEPT:
            file.slide_layouts.remove(layout)
    _theme(master.part.part_related_by(RT.THEME))
    title, body, day, footer, page = master.placeholders
    _set(title, (48, 26, 864, 68), 22, "tx2", "ctr", bold=True)
    _set(body, (48, 108, 864, 394), 16, "tx1", "t")
    _set(footer, (48, 510, 640, 18), 9, "accent1", "ctr")
    _set(day, (700, 510, 140, 18), 9, "accent1", "ctr")
    _set(page, (852, 510, 60, 18), 9, "accent1", "ctr", align="r")
    _bar(master, (0, 38, 10, 44), "accent1")
    for layout, size in ((layouts[_COVER], 38), (layouts[_DIVIDER], 32)):
        layout.element.set("showMasterSp", "0")
        layout.background.fill.solid()
        layout.background.fill.fore_color.theme_color = MSO_THEME_COLOR.TEXT_2
        title, subtitle, *marginals = layout.placeholders
        _set(title, (80, 100, 800, 190), size, "bg1", "b", bold=True)
        _set(subtitle, (80, 334, 800, 140), 17, "bg2", "t")
        _bar(layout, (80, 308, 72, 5), "accent2")
        for shape in marginals:
            shape.element.getparent().remove(shape.element)
    file.save(sink := io.BytesIO())
    return sink.getvalue()


def _theme(part: Any) -> None:
    xml = part.blob.decode().replace('"Calibri"', f'"{FONT}"').replace("Office Theme", "Pith")
    for name, digits in COLOURS.items():
        xml = re.sub(f"(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{digits}"/>', xml)
    part.blob = xml.encode()


def _set(
    shape: Any,
    place: tuple[int, ...],
    size: int,
    colour: str,
    anchor: str,
    *,
    bold: bool = False,
    align: str = "l",
) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, place)
    frame, style = shape.element.txBody[:2]
    frame.attrib.update({"anchor": anchor, "lIns": "0", "rIns": "0"})
    style[:] = [
        parse_xml(
            f'<a:lvl1pPr {nsdecls("a")} marL="0" indent="0" algn="{align}"><a:buNone/>'
            f'<a:defRPr sz="{size}00" b="{bold:d}" cap="none">{_fill(colour)}</a:defRPr>'
            "</a:lvl1pPr>"
        )
    ]


def _bar(page: Any, place: tuple[int, ...], colour: str) -> None:
    left, top, width, height = map(Pt, place)
    page.element.cSld.spTree.insert(
        2,
        parse_xml(
            f'<p:sp {nsdecls("p", "a")}><p:nvSpPr><p:cNvPr id="99" name="Bar"/><p:cNvSpPr/>'
            f'<p:nvPr userDrawn="1"/></p:nvSpPr><p:spPr><a:xfrm><a:off x="{left}" y="{top}"/>'
            f'<a:ext cx="{width}" cy="{height}"/></a:xfrm><a:prstGeom prst="rect"><a:avLst/>'
            f"</a:prstGeom>{_fill(colour)}</p:spPr></p:sp>"
        ),
    )


def _fill(colour: str) -> str:
    return f'<a:solidFill><a:schemeClr val="{colour}"/></a:solidFill>'
