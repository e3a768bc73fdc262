"""What the analyst makes of a banner holds in tables, filters, exports and the next wave."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pptx import Presentation
from scipy import stats

from pith import exports
from pith.engine.errors import InputError
from pith.engine.statistics.banners import Banner, grouping
from pith.storage.tables import Coding
from pith.workspace.analysis import banners, comparisons, crosstabs, quotes
from pith.workspace.analysis.crosstabs import crosstab
from pith.workspace.coding import views
from tests.generated import TEXT_COLUMN, apply

REGION, RATING = 2, 3


def bases(view, position, only=None):
    table = crosstab(views.get(view.id).set_up(base="all"), only, [position])
    return [(column.value, int(column.tally.bases)) for column in table.columns]


def test_a_hidden_value_stays_in_the_total_and_out_of_the_tests(view, exported):
    sizes = pd.read_csv(exported[0])["region"].value_counts()
    banners.change(view, REGION, lambda now: now.hidden("North", True))
    assert bases(view, REGION) == [("Total", 300), *sizes[["East", "South"]].items()]
    table = comparisons.by_category(views.get(view.id), REGION)
    counts = table.counts[0]
    expected = stats.fisher_exact([counts, table.bases - counts]).pvalue
    assert table.tally.group(0).p_values(table.rest.group(0))[0] == pytest.approx(expected)
    assert "not shown" in crosstab(views.get(view.id), by=[REGION]).base_note


def test_bands_are_counted_and_filtered_by_their_names(view, exported):
    rating = pd.read_csv(exported[0])["rating"]
    banners.cut(view, RATING, "5,3")
    banners.change(view, RATING, lambda now: now.renamed(now.groups[2].values[0], "Top"))
    banners.label(view, RATING, "Stars")
    sizes = np.histogram(rating, [1, 3, 5, 6])[0]
    assert bases(view, RATING)[1:] == list(zip(["Under 3", "3 to 4", "Top"], sizes, strict=True))
    table = crosstab(views.get(view.id), {RATING: ["Top", "1"]})
    assert table.kept.tolist() == rating.isin([1, 5]).tolist()
    assert table.filter_note == "Only where Stars is Top or 1"
    with pytest.raises(InputError, match="gives no bands"):
        banners.cut(view, RATING, "young, old")
    with pytest.raises(InputError, match="Another column is named"):
        banners.change(view, RATING, lambda now: now.renamed(now.groups[0].values[0], "Top"))


def test_values_that_were_combined_open_as_one_column_and_can_be_parted(view):
    (_, _), east, north, south = bases(view, REGION)
    with view.db.write() as session:
        session.get(Coding, view.id).setup = {"combined": [[REGION, ["East", "South"]]]}
    assert bases(view, REGION)[1:] == [("East + South", east[1] + south[1]), north]
    banners.change(view, REGION, lambda now: now.parted("East"))
    assert bases(view, REGION)[1:] == [east, north, south]


def test_a_wave_with_moved_columns_and_other_values_keeps_the_banners(view, exported, tmp_path):
    banners.change(view, REGION, lambda now: now.ordered(["South", "East", "North"]))
    banners.change(view, REGION, lambda now: now.renamed("South", "Coast"))
    banners.cut(view, RATING, "4")
    banners.label(view, view.text_column, "Gripes")
    wave = pd.read_csv(exported[0]).rename(columns={TEXT_COLUMN: "Reworded"}).iloc[:60, ::-1]
    wave["region"] = ["Other", "Alps", "North", "South", "Coast", ""] * 10
    wave.to_csv(tmp_path / "wave.csv", index=False)
    later = apply(view.run_id, tmp_path / "wave.csv", "Reworded")
    shown = [("Coast", 20), ("North", 10), ("Alps", 10), ("Other", 10), ("(blank)", 10)]
    assert bases(later, 3)[1:] == shown
    assert [name for name, _ in bases(later, 2)[1:]] == ["Under 4", "4 or more"]
    assert (later.question, later.wording) == ("Gripes", "Reworded")
    banners.change(later, 3, lambda now: now.hidden("Alps", True))
    assert banners.grouping(views.get(later.id), 3).groups[1].values == ("East",)


def test_a_new_point_joins_a_reversed_scale_in_its_place():
    first = grouping(pa.chunked_array([["Never", "Rarely", "Often"]]), Banner(0))
    banner = first.ordered(["Often", "Rarely", "Never"])
    later = grouping(pa.chunked_array([["Never", "Sometimes", "Often", "Rarely"]]), banner)
    assert later.names == ["Often", "Sometimes", "Rarely", "Never"]


def test_slides_and_the_report_use_the_labels_and_the_data_do_not(view):
    before = exports.to_bytes(view, "codes.csv")
    banners.label(view, view.text_column, "Gripes")
    banners.label(view, REGION, "Area")
    view = views.get(view.id).set_up(full_appendix=True)
    deck = Presentation(io.BytesIO(exports.to_bytes(view, "report.pptx")))
    shapes = (shape for slide in deck.slides for shape in slide.shapes if shape.has_text_frame)
    for said in (" ".join(s.text for s in shapes), exports.to_bytes(view, "report.html").decode()):
        assert "Gripes" in said
        assert "Area" in said
    assert exports.to_bytes(view, "codes.csv") == before


def test_a_quote_is_attributed_as_the_table_shows_its_group(view):
    banners.change(view, REGION, lambda now: now.renamed("North", "Area A"))
    banners.change(view, REGION, lambda now: now.hidden("South", True))
    view = views.get(view.id).set_up(beside_quotes=(REGION,))
    said = {quote.who for quote in quotes.of_rows(view, np.arange(40), 40)}
    assert said == {"Area A", "East", ""}


@pytest.mark.parametrize(
    ("heading", "values", "expected"),
    [
        ("Interviewer", ["Zhou", "Adeyemi"], True),
        ("Agent name", ["Zhou", "Adeyemi"], True),
        ("Seen by", ["Okafor, C.", "T. Zhou"], True),
        ("Store name", ["Harbour", "Station"], False),
        ("Main phone company", ["Acme", "Other"], False),
    ],
)
def test_columns_of_people_are_known(view, heading, values, expected):
    column = replace(view.dataset.columns[REGION], name=heading)
    assert crosstabs.names_people(column, values) is expected
