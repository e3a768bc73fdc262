"""Open a .pptx or .potx from elsewhere, and keep nothing of it but its design."""

import io
import zipfile
import zlib
from typing import Any

from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE as CT
from pptx.opc.constants import RELATIONSHIP_TYPE as RT
from pptx.oxml.ns import nsdecls

from pith.engine.errors import InputError
from pith.engine.tables.limits import MEGABYTE

MOST_BYTES, MOST_XML_BYTES, MOST_PARTS = 200 * MEGABYTE, 30 * MEGABYTE, 10_000
TOO_LARGE = (
    f"The template is too large: the limit is {MOST_BYTES // MEGABYTE} MB unpacked. Delete its "
    "slides and its unused layouts in PowerPoint, and save it again."
)
NO_TEMPLATE = (
    "This file is no PowerPoint template, or it is damaged or has a password. Save it from "
    "PowerPoint as .pptx or .potx, without a password or macros."
)
_DESIGN = {RT.SLIDE_MASTER, RT.THEME, RT.TABLE_STYLES, RT.FONT, RT.PRES_PROPS}
_KEPT = ("sldMasterIdLst", "sldSz", "notesSz", "embeddedFontLst", "defaultTextStyle")
# What zipfile, lxml and python-pptx raise on a file that is not what it claims to be.
FAULTS = (zipfile.BadZipFile, zlib.error, SyntaxError, RuntimeError, EOFError)
FAULTS += (LookupError, ValueError, AttributeError, TypeError)  # type: ignore[assignment]


def design_of(data: bytes) -> Any:
    """A presentation without slides, sections, notes, comments, authors or properties."""
    file: Any = Presentation(_repacked(data))
    if file.part.content_type != CT.PML_PRESENTATION_MAIN:
        raise InputError(NO_TEMPLATE)
    for child in list(file.element):
        if child.tag.rpartition("}")[2] not in _KEPT:
            file.element.remove(child)
    for links, kept in ((file.part.rels, _DESIGN), (file.part.package._rels, {RT.OFFICE_DOCUMENT})):
        for key, link in list(links.items()):
            if link.reltype not in kept:
                links.pop(key)
            elif link.reltype == RT.PRES_PROPS:  # which may name a custom show
                link.target_part.blob = f"<p:presentationPr {nsdecls('p')}/>".encode()
    for master in file.slide_masters:
        for page in (master, *master.slide_layouts):
            _unlink_slides(page)
    return file


def _unlink_slides(page: Any) -> None:
    """A button that leads to a sample slide would keep that slide in the file."""
    for key, link in list(page.part.rels.items()):
        if link.reltype == RT.SLIDE:
            page.part.rels.pop(key)
            for element in page.element.xpath("//*[@r:id]"):
                if key in element.attrib.values():
                    element.getparent().remove(element)


def _repacked(data: bytes) -> io.BytesIO:
    """With no part larger than it claims, and a .potx as the .pptx that python-pptx takes."""
    sink = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(sink, "w") as target:
        parts = source.infolist()
        xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        size = sum(part.file_size for part in parts)
        if size > MOST_BYTES or xml > MOST_XML_BYTES or len(parts) > MOST_PARTS:
            raise InputError(TOO_LARGE)
        for part in parts:
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(NO_TEMPLATE)
            with source.open(part) as packed:
                content = packed.read(part.file_size)
            if part.filename == "[Content_Types].xml":
                content = content.replace(
                    CT.PML_TEMPLATE_MAIN.encode(), CT.PML_PRESENTATION_MAIN.encode()
                )
            target.writestr(part.filename, content)
    return sink
