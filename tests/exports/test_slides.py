"""The deck and the report: their story, their waves, and the client's template."""

import csv
import io
import random
import zipfile
from html import unescape
from itertools import chain, combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Pt
from scipy import stats

from pith import exports
from pith.engine.codebook import edits
from pith.engine.errors import InputError
from pith.engine.sentiment.judge import Tone
from pith.exports.report import Report
from pith.exports.slides import package, template
from pith.exports.slides.measures import Box
from pith.exports.slides.rows import Row, whole_nets
from pith.server import backups
from pith.workspace.analysis import findings, waves
from pith.workspace.coding import codebooks, sentiments, views
from pith.workspace.data import setups
from pith.workspace.data import templates as stored
from tests import templates
from tests.conftest import copy_home
from tests.generated import TEXT_COLUMN, THEMES, apply, fit, sentence
from tests.probing import BRIEF

NET, ROOM = "=Net <i>", 6
NEW = ["zebra"] * 4


def write_wave(path, weights, seed, extra=()):
    """The North complains of prices. The question stands twice, as in some tools' exports."""
    chance = random.Random(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["region", TEXT_COLUMN, *[TEXT_COLUMN] * seed])
        for row in range(300):
            region, (theme,) = ["North", "South"][row % 2], chance.choices(list(THEMES), weights)
            theme = "price" if region == "North" and chance.random() < 0.4 else theme
            text = f"{chance.choice(['great', 'awful'])} {sentence(THEMES[theme], chance)}"
            writer.writerow([region, extra[row] if row < len(extra) else text, *[""] * seed])
    return path


@pytest.fixture
def later(made_once, home):
    """The second wave, in which delivery has risen."""

    def make(folder):
        first = fit(write_wave(folder / "study-2023.csv", [1, 1, 1, 1, 1], 0), settings=BRIEF)
        codebooks.commit(first.codebook, [edits.Group((1, 2), NET)])
        setups.change(first.dataset_id, title="Study 2023", sentiment=setups.ON)
        second = apply(1, write_wave(folder / "study-2024.csv", [5, 1, 1, 1, 1], 1, NEW))
        for view in (first, second):
            sentiments.work_out(views.get(view.id))

    copy_home(made_once("slides", make) / "home", home)
    return views.get(2)


def slides_of(view, **choices):
    exports.FILES["report.pptx"](sink := io.BytesIO(), view, **choices)
    return Presentation(sink), sink.getvalue()


def by_title(deck):
    return {slide.shapes.title.text: slide for slide in deck.slides}


def words(slide):
    return "\n".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def table_of(slide):
    (table,) = (shape.table for shape in slide.shapes if shape.has_table)
    return [list(row.cells) for row in table.rows]


def test_the_deck_and_the_report_tell_each_finding_with_its_evidence(later):
    deck, found = slides_of(later)[0], findings.of([later]).shown
    slides, sentences = by_title(deck), [finding.sentence for finding in found]
    assert len(slides) == len(deck.slides) and {f.kind for f in found} >= {"difference", "change"}
    assert list(slides)[: len(found) + 3] == [TEXT_COLUMN, "Summary", *sentences, "Appendix"]
    assert [row[1].text for row in table_of(slides["Summary"])] == sentences[:6]
    for slide in deck.slides:
        assert "(column" not in words(slide) and "Study 2023" not in words(slide)
        if any(shape.has_chart for shape in slide.shapes):
            assert f"Question: “{TEXT_COLUMN}”" in words(slide) and "Base: " in words(slide)
    points, texts = Report.of(later).points, later.texts(np.arange(300))
    for point in points:
        finding, slide = point.finding, slides[point.sentence]
        (series,) = (shape.chart.series[0] for shape in slide.shapes if shape.has_chart)
        assert series.values == pytest.approx(finding.bars.values, abs=1e-6)
        assert [int(n) for n in series._element.xpath("c:dPt/c:idx/@val")] == [*finding.bars.marked]
        assert 1 <= len(point.quotes) <= 2
        for quote in point.quotes:
            row = texts.index(quote.text)
            assert f"“{quote.text}”" in words(slide) and row in finding.rows
            assert not finding.group or later.cells[0][row].as_py() == finding.group
            assert not finding.tone or finding.tone in later.coding.tones[[row]].data
    quoted = [line for s in deck.slides for line in words(s).splitlines() if line[:1] == "“"]
    assert len(set(quoted)) == len(quoted) > len(points)

    page = unescape(exports.to_bytes(later, "report.html").decode().partition("</main>")[0])
    told = [(f">{p.sentence}</h2>", *(f">{q.text}<" for q in p.quotes)) for p in points]
    ends = ("Appendix</h2>", "2024 against 2023", "Topics, wave by wave", "New in 2024", "Bases<")
    places = [page.index(said) for said in (*chain(*told), *ends)]
    assert places == sorted(places)


def test_the_frame_is_whole_and_topics_are_indented_under_their_net(later):
    rows = table_of(by_title(slides_of(later.set_up(sections=("shares",)))[0])["All topics"])[1:]
    names, lines = [row[0].text for row in rows], later.lines
    assert names == [lines.topics[k].name for k in lines.order] and names[-1] == "Not yet coded"
    indented = [n for n, row in enumerate(rows) if row[0]._tc.xpath(".//a:pPr/@marL") != ["0"]]
    net = names.index(f"{NET} (net)")
    assert indented == [net + 1, net + 2]


@given(st.lists(st.integers(0, ROOM + 4), min_size=1, max_size=12))
def test_a_net_is_parted_from_its_topics_only_if_they_overfill_a_slide(topics_under):
    rows = [
        Row(n, "", (), int(k > 0)) for n, size in enumerate(topics_under) for k in range(1 + size)
    ]
    pages = whole_nets(rows, lambda page: len(page) <= ROOM, lambda net: len(net) <= ROOM + 1)
    assert list(chain(*pages)) == rows and all(0 < len(page) <= ROOM + 1 for page in pages)
    parted = {one[-1].line for one, other in pairwise(pages) if one[-1].line == other[0].line}
    assert all(topics_under[number] > ROOM for number in parted)


def test_waves_are_named_counted_and_tested(later):
    found, codings = waves.compare(waves.up_to(later)), [views.get(1).coding, later.coding]
    assert found.names == ["2023", "2024"]
    counts = np.array([coding.members.sum(axis=0) for coding in codings])
    bases = np.array([[coding.answers] for coding in codings])
    assert found.shares[:, :5] == pytest.approx(counts / bases)
    for k, pair in enumerate(counts.T):
        p_value = stats.fisher_exact([pair, bases[:, 0] - pair]).pvalue
        assert not (p_value > 0.05 and found.change[k]) and (p_value > 0.005 or found.change[k])
    risen = int(np.argmax(counts[1] - counts[0]))
    assert found.change[risen] == 1
    blamed = [(c.tones.toarray() == Tone.NEGATIVE) for c in codings]
    for topic, rows in (
        (None, [b.any(axis=1) for b in blamed]),
        (risen, [b[:, risen] for b in blamed]),
    ):
        line = found.tone_line(topic, Tone.NEGATIVE)
        assert found.shares[:, line] == pytest.approx(np.sum(rows, axis=1) / bases[:, 0])
        assert found.rows_of(found.views[1], line).tolist() == np.flatnonzero(rows[1]).tolist()
    assert list(found.leading) == ["Topics", "Nets", "Sentiment"]
    (new,) = found.new
    assert (new.count, new.earlier_count, new.quotes[0].text) == (4, 0, "zebra")

    rows = table_of(by_title(slides_of(later)[0])["Topics, 2024 against 2023"])
    figures = {row[0].text: [cell.text for cell in row[1:]] for row in rows}
    before, now = counts[:, risen] / bases[:, 0]
    assert figures[later.coding.topics[risen].name] == [f"{before:.1%}", f"{now:.1%} ▲"]


def test_a_topic_that_was_empty_is_new(later):
    hashes = tuple(set(later.predictions.hashes[:4].tolist()))
    codebooks.commit(
        later.codebook, [edits.Create("Zoo", tuple(later.predictions.whole.vectors[0].tolist()), 6)]
    )
    codebooks.commit(views.get(2).codebook, [edits.Assign(6, hashes)])
    (new,) = waves.compare(waves.up_to(views.get(2))).new
    assert (new.title, new.size) == ("Zoo", "4 answers, against none before")


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["Kunden_Welle_1_final.sav", "Kunden_Welle_2_final.sav"], ["Welle 1", "Welle 2"]),
        (["nps Q4 2023.csv", "nps Q1 2024.xlsx"], ["Q4 2023", "Q1 2024"]),
    ],
)
def test_a_wave_is_named_by_what_differs_in_its_file_name(files, names):
    assert waves._by_file(files) == names


def test_a_stale_rewording_and_a_lapsed_finding_do_not_reach_the_client(later, pith, tmp_path):
    shown = findings.of([later]).shown
    most, north = (
        next(f for f in shown if f.kind == kind and NET not in f.topics[0])
        for kind in ("most", "difference")
    )
    findings.reword(most, "Half of them say so")
    findings.reword(north, "The North pays more")
    assert "Half of them say so" in by_title(slides_of(views.get(2))[0])
    everybody = tuple(set(later.predictions.hashes.tolist()))
    tagged = edits.Assign(int(later.coding.ids[north.lines[0]]), everybody, "tag")
    codebooks.commit(later.codebook, [tagged])
    said = pith("export", 1, "--wave", 2, "--format", "pptx", "--out", ".").err
    assert "A figure has changed since you wrote “Half of them say so”" in said
    assert "“The North pays more” no longer holds" in said
    titles = by_title(Presentation("report.pptx"))
    (flagged,) = (f for f in findings.of([views.get(2)]).shown if f.flag)
    assert flagged.original in titles and not {"Half of them say so", "The North pays more"} & {
        *titles
    }


def box(shape):
    return Box(shape.left, shape.top, shape.width, shape.height)


@pytest.mark.parametrize(
    ("make", "layout", "ink"),
    [
        (templates.narrow, "Nur Titel", "tx1"),
        (templates.dark, "Title Only", "tx1"),
        (templates.branded, "Title Only", "tx1"),
        (templates.sideways, "Title and Content", "bg1"),
    ],
)
def test_a_template_gives_its_design_and_none_of_its_slides(later, make, layout, ink):
    given = make()
    deck, data = slides_of(later.set_up(sections=("shares", "quotes")), template=given)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
        assert len(parts) == len(archive.namelist())
    assert not [name for name in parts if b"Another client" in parts[name] or "notes" in name]
    assert sum(name.startswith("ppt/slides/slide") for name in parts) == len(deck.slides)
    drawn = [parts[name] for name in parts if name.startswith(("ppt/slides/s", "ppt/charts/c"))]
    assert not any(b"srgbClr" in xml or b"typeface" in xml for xml in drawn)
    assert f'val="{ink}"'.encode() in parts["ppt/slides/slide2.xml"]
    assert deck.slide_width == package.design_of(given).slide_width
    assert deck.slides[0].shapes.title.placeholder_format.type == PP_PLACEHOLDER.CENTER_TITLE
    assert deck.slides[2].slide_layout.name == layout
    kinds = {shape.placeholder_format.type for shape in deck.slides[2].placeholders}
    assert kinds == {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER}
    whole = Box(0, 0, deck.slide_width, deck.slide_height)
    artwork = [box(shape) for shape in deck.slide_master.shapes if not shape.is_placeholder]
    for slide in deck.slides:
        assert all(shape.text_frame.text for shape in slide.placeholders)
        added = [box(shape) for shape in slide.shapes if not shape.is_placeholder]
        assert all(each.within(whole) == each for each in added)
        for one, other in chain(
            combinations([box(slide.shapes.title), *added], 2),
            ((one, other) for one in added for other in artwork),
        ):
            assert min(one.within(other)[2:]) < Pt(1), slide.shapes.title.text


def test_a_file_that_is_no_usable_template_is_refused_with_the_reason(later, pith, tmp_path):
    refused = {
        "no PowerPoint template": [
            b"",
            b"text",
            templates.zipped({"a.txt": "a"}),
            templates.narrow()[:9000],
        ],
        "has a title placeholder": [templates.with_only(6)],
        "both a title and room for a chart": [templates.with_only(0)],
        "too large": [templates.zipped({"a.xml": bytes(package.MOST_XML_BYTES + 1)})],
    }
    refused["no PowerPoint template"].append(exports.to_bytes(later, "codes.xlsx"))
    for reason, files in refused.items():
        for data in files:
            with pytest.raises(InputError, match=reason):
                template.read(data)
    command = ("export", 1, "--out", "out", "--template")
    assert "--format pptx" in pith(*command, "survey.csv", status=2).err
    assert "could not be read" in pith(*command, "gone.potx", "--format", "pptx", status=2).err
    assert "no PowerPoint" in pith(*command, "survey.csv", "--format", "pptx", status=2).err
    assert not (tmp_path / "out" / "report.pptx").exists()


def test_the_stored_template_is_in_backups_and_gives_way_to_the_flag(later, pith, tmp_path):
    def width(*flags):
        pith("export", 1, "--format", "pptx", "--out", ".", "--section", "method", *flags)
        return Presentation("report.pptx").slide_width

    stored.keep("ours.pptx", exports.usable_template(templates.narrow()))
    backup = backups.back_up(tmp_path)
    stored.remove()
    assert stored.name() is None
    backups.restore(backup)
    (tmp_path / "theirs.pptx").write_bytes(templates.branded())
    assert (stored.name(), width()) == ("ours.pptx", Pt(720))
    assert width("--template", "theirs.pptx") == width("--template", "none") == Pt(960)
