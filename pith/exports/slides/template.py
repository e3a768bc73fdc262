"""What a template offers: layouts, known by their placeholders and geometry, and colours."""

import io
from colorsys import rgb_to_hls
from dataclasses import dataclass
from typing import Any, NamedTuple

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER as KIND
from pptx.opc.constants import RELATIONSHIP_TYPE as RT
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from pith.engine.errors import InputError
from pith.exports.slides import package
from pith.exports.slides.measures import Box

TITLES = (KIND.TITLE, KIND.CENTER_TITLE)
MARGINALS = (KIND.FOOTER, KIND.SLIDE_NUMBER, KIND.DATE)
LEAST_WIDTH, LEAST_HEIGHT = 380, 240  # for a chart with its quotes
LEAST_TITLE = 7000  # square points, for a sentence
GAP = 8
_ACCENTS = [f"accent{number}" for number in range(1, 7)]

Colour = tuple[MSO_THEME_COLOR, float]  # and its brightness
Rgb = tuple[float, ...]


class Lettering(NamedTuple):
    """How a placeholder sets its text."""

    box: Box
    size: float
    bold: bool
    capitals: bool


@dataclass(frozen=True)
class Template:
    file: Any
    unit: float  # EMU to a point of a Box
    content: Any  # layouts
    cover: Any
    divider: Any
    room: Box  # on the content layout
    colours: dict[str, Colour]  # ink, faint, grey, rule, strong, and accent1 to accent6

    def lettering(self, placeholder: Any) -> Lettering:
        """Of a layout's placeholder, with what it inherits from the master."""
        is_title = placeholder.placeholder_format.type in TITLES
        master = placeholder.part.slide_master.element
        shapes = [s.element for s in (placeholder, placeholder._base_placeholder) if s is not None]
        styles = [style for shape in shapes for style in shape.xpath(".//a:lstStyle")]
        styles += master.xpath(f"p:txStyles/p:{'title' if is_title else 'body'}Style")
        fonts = [font for s in styles for font in s.findall(f"{qn('a:lvl1pPr')}/{qn('a:defRPr')}")]
        frames = [frame for shape in shapes for frame in shape.xpath(".//a:bodyPr")]

        def first(elements: list[Any], name: str, default: object) -> Any:
            return next((e.get(name) for e in elements if e.get(name)), default)

        across, down = (
            sum(int(first(frames, f"{side}Ins", usual)) for side in sides) / self.unit
            for sides, usual in (("lr", 91440), ("tb", 45720))
        )
        box = _box(placeholder, self.unit)
        return Lettering(
            box._replace(width=box.width - across, height=box.height - down),
            int(first(fonts, "sz", 1800)) * 127 / self.unit,
            first(fonts, "b", "0") in ("1", "true"),
            first(fonts, "cap", "none") != "none",
        )


def read(data: bytes) -> Template:
    try:
        return _read(package.design_of(data))
    except InputError:
        raise
    except package.FAULTS as error:
        raise InputError(package.NO_TEMPLATE) from error


def emptied(data: bytes) -> bytes:
    """A usable template, without its slides."""
    read(data).file.save(sink := io.BytesIO())
    return sink.getvalue()


def of_kind(page: Any, *kinds: KIND) -> list[Any]:
    return [shape for shape in page.placeholders if shape.placeholder_format.type in kinds]


def _read(file: Any) -> Template:
    unit = min(file.slide_height / 540, file.slide_width / 720)
    slide = Box(0, 0, file.slide_width / unit, file.slide_height / unit)
    layouts = [layout for master in file.slide_masters for layout in master.slide_layouts]
    titled = [
        layout
        for layout in layouts
        if any(_box(title, unit).area >= LEAST_TITLE for title in of_kind(layout, *TITLES)[:1])
    ]
    if not titled:
        raise InputError(
            "No layout of this template has a title placeholder that a sentence fits in. Add one "
            "in PowerPoint, under View > Slide Master."
        )
    covers = [layout for layout in titled if of_kind(layout, KIND.CENTER_TITLE, KIND.SUBTITLE)]
    covers.sort(key=lambda layout: (not of_kind(layout, KIND.CENTER_TITLE), _has_picture(layout)))
    plain = [layout for layout in titled if not of_kind(layout, KIND.CENTER_TITLE)]
    for avoids_artwork in (True, False):  # artwork that leaves no room is meant to be written on
        rooms = [(c, _room(c, slide, unit, _artwork(c) * avoids_artwork)) for c in plain]
        if rooms := [
            (c, r) for c, r in rooms if r.width >= LEAST_WIDTH and r.height >= LEAST_HEIGHT
        ]:
            break
    else:
        raise InputError(
            "No layout of this template has both a title and room for a chart. Add one, such as "
            "Title Only, in PowerPoint, under View > Slide Master."
        )
    content, room = max(rooms, key=lambda pair: _worth(pair[0], pair[1], slide))
    cover = next((layout for layout in covers if layout is not content), content)
    dividers = (c for c in titled if c.element.get("type") == "secHead" and not _has_picture(c))
    colours = _colours(content, room, unit)
    return Template(file, unit, content, cover, next(dividers, cover), room, colours)


def _box(shape: Any, unit: float) -> Box:
    box = Box(*((side or 0) / unit for side in (shape.left, shape.top, shape.width, shape.height)))
    if 45 < getattr(shape, "rotation", 0) % 180 < 135:
        shift = (box.width - box.height) / 2
        return Box(box.left + shift, box.top - shift, box.height, box.width)
    return box


def _has_picture(layout: Any) -> bool:
    return bool(of_kind(layout, KIND.PICTURE))


def _for_content(layout: Any) -> list[Any]:
    return [p for p in layout.placeholders if p.placeholder_format.type not in TITLES + MARGINALS]


def _artwork(layout: Any) -> list[Any]:
    has_masters = layout.element.get("showMasterSp") not in ("0", "false")
    pages = (layout.slide_master, layout) if has_masters else (layout,)
    return [shape for page in pages for shape in page.shapes if not shape.is_placeholder]


def _is_behind(box: Box, room: Box) -> bool:
    return box.within(room).area > 0.8 * room.area


def _room(layout: Any, slide: Box, unit: float, artwork: list[Any]) -> Box:
    """Where the layout or its master puts content, less whatever is drawn or written there."""
    room = Box(40, 24, slide.width - 80, slide.height - 48)
    for shapes in (of_kind(layout.slide_master, KIND.BODY), _for_content(layout)):
        if boxes := [_box(shape, unit) for shape in shapes]:
            starts = min(b.left for b in boxes), min(b.top for b in boxes)
            span = Box.between(*starts, max(b.right for b in boxes), max(b.bottom for b in boxes))
            room = span.within(slide) if span.area > 0.35 * slide.area else room
    drawn = (_box(shape, unit) for shape in artwork)
    taken = [box for box in drawn if not _is_behind(box, room)]
    taken += [_box(shape, unit) for shape in of_kind(layout, *TITLES, *MARGINALS)]
    for box in sorted(taken, key=lambda box: -box.area):
        room = room.clear_of(box, GAP)
    return room


def _worth(layout: Any, room: Box, slide: Box) -> float:
    """The plainest of the roomy ones. Each placeholder left out counts against it."""
    is_special = _has_picture(layout) or layout.element.xpath(".//a:bodyPr[contains(@vert,'Vert')]")
    is_special = is_special or layout.element.get("type") == "secHead"
    spare = len(_for_content(layout)) + bool(layout.element.xpath("p:cSld/p:bg"))
    return float(min(room.area / slide.area, 0.6) * 0.9**spare * (0.5 if is_special else 1))


def _colours(layout: Any, room: Box, unit: float) -> dict[str, Colour]:
    """Theme colours that can be read on the layout's background, which may not be the theme's."""
    master = layout.slide_master
    scheme = parse_xml(master.part.part_related_by(RT.THEME).blob).find(f".//{qn('a:clrScheme')}")
    mapping = master.element.xpath("p:clrMap")[0].attrib
    mapping = next((m.attrib for m in layout.element.xpath(".//a:overrideClrMapping")), mapping)

    def named(name: str) -> Rgb:
        return rgb(scheme.find(qn(f"a:{mapping.get(name, name)}"))[0])

    def rgb(colour: Any) -> Rgb:
        if colour.tag == qn("a:schemeClr"):
            return named(colour.get("val"))
        digits = colour.get("lastClr") or colour.get("val", "")
        is_plain = colour.tag in (qn("a:srgbClr"), qn("a:sysClr")) and len(digits) == 6
        return tuple(n / 255 for n in bytes.fromhex(digits if is_plain else "808080"))

    paint = "*[self::a:schemeClr or self::a:srgbClr or self::a:sysClr]"
    panels = [s.element for s in _artwork(layout) if _is_behind(_box(s, unit), room)]
    fills = [c for s in panels[::-1] for c in s.xpath(f"p:spPr/a:solidFill/{paint}[not(a:alpha)]")]
    grounds = [bg for page in (layout, master) for bg in page.element.xpath("p:cSld/p:bg")][:1]
    fills += [c for bg in grounds for c in bg.xpath(f".//{paint}[not(ancestor::a:blip)]")]
    dark, light = sorted(("tx1", "bg1"), key=lambda name: _luminance(named(name)))
    if fills:
        ground = rgb(fills[0])
    else:  # a picture, of which the colour of the master's text tells
        text = master.element.xpath(f"p:txStyles/p:bodyStyle/a:lvl1pPr//a:solidFill/{paint}")
        ground = named(dark if _luminance(rgb(text[0]) if text else named("tx1")) > 0.4 else light)
    is_dark = _contrast(named(light), ground) > _contrast(named(dark), ground)
    accents = sorted(
        _ACCENTS,
        key=lambda a: (_contrast(named(a), ground) < 2, rgb_to_hls(*named(a))[2] < 0.2),
    )
    ink = light if is_dark else dark
    shades = (-0.25, -0.5, -0.65) if is_dark else (-0.6, -0.25, -0.15)
    found = {
        "ink": (ink, 0.0),
        **{n: (light, s) for n, s in zip(("faint", "grey", "rule"), shades, strict=True)},
        "strong": (accents[0] if _contrast(named(accents[0]), ground) >= 3 else ink, 0.0),
        **{name: (accent, 0.0) for name, accent in zip(_ACCENTS, accents, strict=True)},
    }
    return {role: (MSO_THEME_COLOR.from_xml(name), shade) for role, (name, shade) in found.items()}


def _luminance(colour: Rgb) -> float:
    return float(sum(w * c**2.2 for w, c in zip((0.2126, 0.7152, 0.0722), colour, strict=True)))


def _contrast(one: Rgb, other: Rgb) -> float:
    low, high = sorted(map(_luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)
