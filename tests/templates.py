"""PowerPoint templates as agencies have them, each with a sample slide that must not get out."""

import io
import re
import zipfile

from PIL import Image
from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE as CT
from pptx.opc.constants import RELATIONSHIP_TYPE as RT
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

SECRET = "Another client's secret"
GERMAN = ["Titelfolie", "Titel und Inhalt", "Abschnitt", "Zwei Inhalte", "Vergleich", "Nur Titel"]
BAND, LOGO = (0, 0, 90, 540), (850, 440, 90, 50)  # in points, on the branded one


def _sized(width, height):
    file = Presentation()
    across, down = Pt(width) / file.slide_width, Pt(height) / file.slide_height
    for page in (file.slide_master, *file.slide_layouts):
        for shape in page.placeholders:
            if shape.element.spPr.xfrm is not None:
                shape.left, shape.width = round(shape.left * across), round(shape.width * across)
                shape.top, shape.height = round(shape.top * down), round(shape.height * down)
    file.slide_width, file.slide_height = Pt(width), Pt(height)
    return file


def _theme(file, font, **colours):
    part = file.slide_master.part.part_related_by(RT.THEME)
    xml = part.blob.decode().replace('"Calibri"', f'"{font}"')
    for name, digits in colours.items():
        xml = re.sub(f"(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{digits}"/>', xml)
    part.blob = xml.encode()


def _place(shape, *points):
    shape.left, shape.top, shape.width, shape.height = map(Pt, points)


def saved(file):
    """With a sample slide, its notes and section, a button that leads to it, and an author."""
    slide = file.slides.add_slide(file.slide_layouts[0])
    slide.shapes.add_textbox(0, 0, 9999, 9999).text = SECRET
    slide.notes_slide.notes_text_frame.text = file.core_properties.author = SECRET
    link = file.slide_master.part.relate_to(slide.part, RT.SLIDE)
    button = f'<a:hlinkClick {nsdecls("a", "r")} r:id="{link}" action="ppaction://hlinksldjump"/>'
    file.slide_master.element.xpath(".//p:sp//p:cNvPr")[-1].append(parse_xml(button))
    file.element.append(
        parse_xml(
            f'<p:extLst {nsdecls("p")}><p:ext uri="{{521415D9-36F7-43E2-AB2F-B90AF26B5E84}}">'
            '<s:sectionLst xmlns:s="http://schemas.microsoft.com/office/powerpoint/2010/main">'
            f'<s:section name="{SECRET}"/></s:sectionLst></p:ext></p:extLst>'
        )
    )
    file.save(sink := io.BytesIO())
    return sink.getvalue()


def narrow():
    """4:3, with its layouts named in German and in another order."""
    file = Presentation()
    for layout, name in zip(file.slide_layouts, GERMAN, strict=False):
        layout.name = name
    order = file.slide_master.element.sldLayoutIdLst
    order[:] = list(order)[::-1]
    return saved(file)


def dark():
    """As small as Google's slides, and a .potx."""
    file = _sized(720, 405)
    _theme(file, "Georgia", dk1="14182B", accent1="1F2A55", accent2="F2B134", accent3="4FC1E9")
    mapping = file.slide_master.element.find(qn("p:clrMap"))
    mapping.attrib.update({"bg1": "dk1", "tx1": "lt1", "bg2": "dk2", "tx2": "lt2"})
    kinds = CT.PML_PRESENTATION_MAIN.encode(), CT.PML_TEMPLATE_MAIN.encode()
    with zipfile.ZipFile(io.BytesIO(saved(file))) as source:
        parts = {name: source.read(name).replace(*kinds) for name in source.namelist()}
    return zipped(parts)


def branded():
    """A band down the side and a logo, both over where the master puts its content."""
    file = _sized(960, 540)
    _theme(file, "Verdana", accent1="B3124F")
    master, drawn = file.slide_master, file.slides.add_slide(file.slide_layouts[6]).shapes
    Image.new("RGB", (90, 50), "orange").save(logo := io.BytesIO(), "PNG")
    picture = drawn.add_picture(logo, *map(Pt, LOGO)).element
    picture.blipFill[0].set(qn("r:embed"), master.part.get_or_add_image_part(logo)[1])
    master.shapes._spTree.extend([drawn.add_shape(1, *map(Pt, BAND)).element, picture])
    _place(master.placeholders[0], 110, 20, 800, 80)
    _place(file.slide_layouts[0].placeholders[0], 120, 160, 720, 120)
    _place(file.slide_layouts[2].placeholders[0], 120, 340, 700, 100)
    _place(file.slide_layouts[2].placeholders[1], 120, 220, 700, 110)
    file.slide_layouts[5].placeholders[2].text = "Confidential"
    return saved(file)


def sideways():
    """Titles down the left, on a dark background that the theme knows nothing of."""
    file = _sized(960, 540)
    master = file.slide_master
    _place(master.placeholders[0], 24, 40, 220, 440)
    _place(master.placeholders[1], 270, 40, 660, 450)
    master.background.fill.solid()
    master.background.fill.fore_color.theme_color = 15  # the second colour of text
    for colour in master.element.xpath(".//a:defRPr//a:schemeClr"):
        colour.set("val", "bg1")
    for layout in list(file.slide_layouts)[2:]:
        file.slide_layouts.remove(layout)
    return saved(file)


def with_only(*numbers):
    """Of python-pptx's layouts."""
    file = Presentation()
    for number, layout in enumerate(list(file.slide_layouts)):
        if number not in numbers:
            file.slide_layouts.remove(layout)
    return saved(file)


def zipped(parts):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return sink.getvalue()
