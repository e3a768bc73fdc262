"""A check scores the coding as it stood at the draw, and says when that no longer holds."""

import io

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation
from sklearn.metrics import f1_score, precision_score, recall_score

from pith import exports
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.exports import tables
from pith.workspace.analysis import crosstabs
from pith.workspace.coding import codebooks, views
from pith.workspace.data import setups
from pith.workspace.review import checks, reviews
from tests.generated import apply, write_survey
from tests.workspace.review.test_learning import commit, learn, review, with_bananas


def drawn(view, count):
    rows = checks.draw(view, count)
    return views.get(view.id), rows.tolist()


def test_accuracy_is_unknown_until_drawn_answers_are_reviewed(view):
    view, _ = drawn(review(view, range(50)), 30)
    figures = checks.as_json(view)
    assert [figures[name] for name in ("checked", "f1", "f1_low", "f1_high")] == [0, *[None] * 3]
    assert {topic["precision"] for topic in figures["topics"]} == {None}
    assert checks.UNKNOWN.encode() in exports.to_bytes(view, "report.html")


def test_the_figures_are_those_of_the_codes_before_any_learning_from_the_sample(view):
    view, rows = drawn(view, 120)
    before = np.pad(view.coding.members[rows].toarray(), ((0, 0), (0, 1)))
    view = review(learn(review(view, rows[:60])), rows[60:])  # it learns in the middle of the check
    truth, found = view.coding.members[rows].toarray(), checks.measured(view)
    assert found.checked == 120
    assert float(found.f1.value) == pytest.approx(
        f1_score(truth, before, average="micro"), abs=0.005
    )
    assert found.f1.low < found.f1.value < found.f1.high < 1
    for name, score in (("precision", precision_score), ("recall", recall_score)):
        expected = score(truth, before, average=None, zero_division=np.nan)
        assert [getattr(measured, name) for measured in found.topics] == pytest.approx(
            expected, nan_ok=True
        )
    assert [measured.topic.name for measured in found.to_work_on] == ["Bananas"]
    assert found.topics[5].low < len(with_bananas(view)) / view.coding.base < found.topics[5].high

    book = pd.read_excel(
        io.BytesIO(exports.to_bytes(view, "codes.xlsx")), "Accuracy", engine="calamine"
    )
    assert book["name"][0] == checks.sentence(view)
    assert book.set_index("name")["recall"]["Bananas"] == 0
    assert f"F1 of {found.f1.value:.2f}".encode() in exports.to_bytes(view, "report.html")


def test_only_a_change_of_codes_makes_a_check_stale(view, tmp_path):
    view = review(*drawn(view, 120))
    found, taught = checks.measured(view), checks.measured(view := learn(view))
    assert (taught.is_stale, taught.verdict) == (False, found.verdict)
    assert "since learned from those answers too" in checks.sentence(view)
    codebooks.undo(view.codebook)
    view = views.get(view.id)
    view = review(commit(view, e.Rename(1, "New name")), reviews.next_rows(view, 3).tolist())
    assert not checks.measured(view).is_stale
    assert checks.measured(view).topics[0].topic.name == "New name"

    stale = checks.measured(view := learn(view))
    assert (stale.is_stale, stale.verdict) == (True, found.verdict)
    assert "stale" in checks.sentence(view)
    merged = checks.measured(commit(view, e.Merge(1, (2,), "Both")))
    assert [measured.topic.id for measured in merged.topics] == [3, 4, 5, 6]
    wave = apply(view.run_id, write_survey(tmp_path / "later.csv", seed=5))
    assert checks.measured(wave) is None


def test_a_draw_is_of_unread_answers_and_goes_on_until_the_coding_changes(view):
    view, rows = drawn(review(view, range(100)), 40)
    assert len(set(view.predictions.hashes[rows])) == 40
    assert not view.coding.read[rows].any()
    assert view.coding.answered[rows].all()
    assert not set(rows) & set(reviews.next_rows(view, 300))

    view, again = drawn(review(view, rows[:10]), 50)
    assert again[:30] == rows[10:] == checks.under_way(view)[0][:30].tolist()
    view = review(view, again)
    assert checks.measured(view).checked == 60

    view, fresh = drawn(learn(view), 30)
    view = review(view, fresh[:1])
    assert checks.measured(view).checked == 60
    assert checks.measured(review(view, fresh[1:])).checked == 30


def test_a_check_of_every_answer_gives_the_reviewers_shares(view):
    view = review(*drawn(view, 1000))
    assert [measured.share for measured in checks.measured(view).topics] == pytest.approx(
        view.coding.shares
    )
    with pytest.raises(InputError, match="none left"):
        checks.draw(view, 10)


def test_a_corrected_verdict_counts_and_a_later_topic_gets_no_share(view):
    view, rows = drawn(view, 40)
    right = {row: view.coding.ids[view.coding.members[[row]].indices].tolist() for row in rows}
    view = learn(commit(view, *reviews.review(view, right | {rows[0]: []})))
    assert checks.measured(view).f1.value < 1
    view = commit(view, *reviews.review(view, {int(reviews.next_rows(view, 1)[0]): ["Later"]}))
    found = checks.measured(commit(view, *reviews.review(view, right)))
    assert (found.f1.value, len(found.topics)) == (1, 5)


def test_repeats_of_reviewed_answers_are_named_where_they_lift_the_figure(view, tmp_path):
    path = write_survey(tmp_path / "copies.csv", 60)
    path.write_bytes(path.read_bytes() + b"1,2024-01-01,North,1,price,price cost\r\n" * 200)
    view, rows = drawn(review(apply(view.run_id, path), [100]), 30)
    found = checks.measured(commit(view, *reviews.review(view, dict.fromkeys(rows, ()))))
    assert found.f1.value > 0.5
    assert "is 0.00 without them" in found.verdict


def test_a_handful_of_answers_gives_no_figure(view):
    view, rows = drawn(view, 100)
    view = review(view, rows[:29])
    assert (checks.as_json(view)["checked"], checks.as_json(view)["f1"]) == (29, None)
    assert "this one has 29" in checks.sentence(view)
    assert checks.measured(review(view, rows[29:30])).checked == 30


def test_the_figures_are_weighted_as_the_tables_are(view):
    setups.change(view.dataset_id, weight=3)
    view, rows = drawn(views.get(view.id), 150)
    rows = [
        row for row in rows if (view.predictions.hashes == view.predictions.hashes[row]).sum() == 1
    ]
    given, weights = view.coding.members[rows].toarray(), view.basis.weights[rows]
    view = review(view, rows)
    view = commit(view, *reviews.review(view, {row: [] for row in np.array(rows)[weights == 5]}))
    truth, given = view.coding.members[rows].toarray(), np.pad(given, ((0, 0), (0, 1)))
    found = checks.measured(view)
    expected = f1_score(truth, given, average="micro", sample_weight=weights)
    assert float(found.f1.value) == pytest.approx(expected)
    assert expected < f1_score(truth, given, average="micro") - 0.03
    assert found.topics[0].precision == pytest.approx(
        precision_score(truth[:, 0], given[:, 0], sample_weight=weights)
    )


def test_a_share_that_a_check_shows_to_be_off_is_marked_in_tables_and_slides(view):
    view, rows = drawn(view, 100)
    coding, name = view.coding, view.coding.topics[0].name
    truth = {row: set(coding.ids[coding.members[[row]].indices].tolist()) - {1} for row in rows}
    view = commit(view, *reviews.review(view, truth))
    assert list(checks.off_shares(view.with_lines())) == [1]
    table = crosstabs.crosstab(view)
    assert tables.as_html(table).count("†") == tables.as_html(table).count(f"{name} †") == 1
    assert f'"{name}" is nearer' in table.test_note
    slides = Presentation(io.BytesIO(exports.to_bytes(view, "report.pptx"))).slides
    (slide,) = (slide for slide in slides if slide.shapes.title.text == "All topics")
    (chart,) = (shape.chart for shape in slide.shapes if shape.has_chart)
    assert [label for label in chart.plots[0].categories if "†" in label] == [f"{name} †"]
