"""Examples, neighbours, explanations and maps of one small run, before and after edits."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from pith.engine.codebook import edits
from pith.engine.codebook.replay import apply_codebook
from pith.engine.topics import examples, maps, related, search
from pith.engine.topics.explanation import explain
from pith.engine.topics.words import coding_words
from pith.engine.training import fitting
from pith.engine.training.recipe import Recipe
from pith.engine.vectors import to_bytes, unit
from tests.generated import THEMES, answers

BOTH = "Late delivery driver van. Mouldy fruit bananas peaches."
CELLS = [*(text for _, text in answers(200)), *["courier parcel late"] * 20, BOTH, "n/a", ""]
DELIVERY, FRUIT = 0, 3  # rows


@pytest.fixture(scope="module")
def coder():
    return fitting.fit(CELLS, Recipe(topics=len(THEMES), encoder="corpus"))


@pytest.fixture(scope="module")
def coded(coder):
    return coder.code(CELLS)


@pytest.fixture
def after(coder, coded):
    return lambda *made: apply_codebook(coder.run, coded, made, pa.chunked_array([CELLS]))


def keyword_topic(coder, keyword):
    centre = tuple(to_bytes(coder.embed([keyword]))[0].tolist())
    return edits.Add("mine", centre, edits.Rule((keyword,)), first_id=len(THEMES) + 1)


def plane(vectors, _):
    return vectors @ np.random.default_rng(0).normal(size=(vectors.shape[1], 2))


def test_no_text_is_an_example_twice(coded, after):
    coding = after()
    topic = coded, coding, coding.main[DELIVERY]
    typical = examples.typical_rows(*topic, 5)
    borderline = examples.borderline_rows(*topic, 5, typical)
    drawn = examples.random_rows(*topic, 20, np.hstack([typical, borderline]), seed=1)
    rows = [*typical, *borderline, *drawn]
    assert len({CELLS[row] for row in rows}) == len(rows) > 20
    assert set(rows) <= set(coding.rows_of(topic[2]))
    assert coding.confidence[typical].min() > coding.confidence[borderline].max()


def test_pinned_quotes_come_first(coded, after):
    coding = after()
    column = coding.main[DELIVERY]
    typical = examples.typical_rows(coded, coding, column, 3)
    worst = examples.borderline_rows(coded, coding, column, 2, typical)[::-1]
    pinned = after(edits.Pin(coding.topics[column].id, (*coded.hashes[worst].tolist(), 12345)))
    assert examples.typical_rows(coded, pinned, column, 3).tolist() == [*worst, typical[0]]


def test_the_nearest_topic_comes_first(coder, coded, after):
    coding = after()
    first, second = coding.main[[DELIVERY, FRUIT]].tolist()
    topics = list(coding.topics)
    topics[second] = replace(topics[second], centre=unit(topics[first].centre + 0.01))
    assert related.related_topics(replace(coding, topics=topics), first, 2)[0][0] == second


@pytest.mark.parametrize("has_word_codes", [True, False])
def test_parts_and_words_point_to_their_topics(coder, coded, after, has_word_codes):
    def detail(texts):
        corpus, codes = coder.detail(texts)
        return corpus, codes if has_word_codes else replace(codes, word_codes=None)

    coding = after()
    found = explain(coder.run, coded, coding, CELLS.index(BOTH), BOTH, detail)
    delivery, fruit = coding.main[[DELIVERY, FRUIT]].tolist()
    words = {BOTH[mark.start : mark.end]: mark.column for mark in found.words}
    assert found.counted == {delivery, fruit}
    assert [(BOTH[m.start : m.start + 4], m.column) for m in found.parts] == [
        ("Late", delivery),
        ("Moul", fruit),
    ]
    assert (words["Late"], words["driver"], words["bananas"]) == (delivery, delivery, fruit)


def test_an_added_topic_is_explained_too(coder, coded, after):
    coding = after(keyword_topic(coder, "melon"))
    row = next(row for row, text in enumerate(CELLS) if "melon" in text)
    found = explain(coder.run, coded, coding, row, CELLS[row], coder.detail)
    pulling = [found.text[m.start : m.end] for m in found.words if m.column == len(THEMES)]
    assert "melon" in pulling


def test_a_non_answer_is_explained_without_the_model(coder, coded, after):
    found = explain(coder.run, coded, after(), CELLS.index("n/a"), "n/a", detail=None)
    assert (found.status.label, found.weights, found.words) == ("non-answer", {}, [])


def test_a_search_by_meaning_finds_a_part(coder, coded):
    likeness = search.likeness(coded, coder.embed(["mouldy fruit bananas peaches"])[0])
    assert likeness[CELLS.index(BOTH)] == pytest.approx(1, abs=0.01)
    assert likeness[-1] == 0


def test_the_map_of_texts_samples_answers_and_keeps_copies_together(coded, monkeypatch):
    rows, points = maps.lay_out_texts(coded, plane)
    assert rows.tolist() == list(range(len(CELLS) - 2))
    assert len(np.unique(points[200:220], axis=0)) == 1
    monkeypatch.setattr(maps, "MOST_TEXTS", 50)
    sample, placed = maps.lay_out_texts(coded, plane)
    assert len(set(sample)) == 50
    np.testing.assert_allclose(placed, points[sample], atol=1e-5)


def test_a_file_without_answers_has_an_empty_map(coder):
    rows, points = maps.lay_out_texts(coder.code(["n/a", ""]), plane)
    assert (rows.shape, points.shape) == ((0,), (0, 2))


def test_without_gaussians_a_centre_is_the_weighted_mean_of_words(coder):
    space = np.array([[1.0, 0], [0, 2], [5, 5]])
    topics = replace(
        coder.run.topics, dictionary=np.array([[0.75, 0.25, 0]]), word_space=space, centroids=None
    )
    np.testing.assert_allclose(maps.centroid_vectors(topics), [[[0.75, 0.5]]])


def test_the_map_of_topics_follows_edits(coder, coded, after):
    run = coder.run
    few_words = [words[:2] for words in coding_words(run, coded, after(), None)]
    among_words = maps.lay_out_topics(run.topics, few_words, plane)
    made = maps.Layout(*maps.lay_out_texts(coded, plane), *among_words)
    layout = maps.Layout.from_bytes(made.to_bytes())
    layout = replace(layout, words=layout.words[::2], word_points=layout.word_points[::2])
    coding = after(edits.Merge(1, (2,), "both"), edits.Hide(3), keyword_topic(coder, "melon"))
    words = coding_words(run, coded, coding, None)
    merged, kept, _, added = maps.place_topics(layout, run.topics, coding, words)
    np.testing.assert_array_equal(merged.centroids, made.centroid_points[:2, 0])
    np.testing.assert_array_equal(kept.centroids, made.centroid_points[3])
    assert merged.weights.tolist() == [0.5, 0.5]
    assert not added.by_model
    assert "melon" in [word.text for word in added.words]
    assert (added.word_points.min(axis=0) <= added.centroids).all()
    assert (added.word_points.max(axis=0) >= added.centroids).all()


def test_a_label_sits_in_the_larger_cloud_and_covers_no_other():
    points = np.random.default_rng(0).normal(size=(300, 2)) + 50 * (np.arange(300) < 120)[:, None]
    assert np.abs(maps.thickest(points)).max() < 1.5
    centres = np.array([[0, 0], [5, 1], [11, 0], [5, 3]])
    sizes, choices = np.tile([10, 2], (4, 1)), centres[:, None] - np.array([[0, 0], [0, 1]])
    assert maps.first_free(choices, sizes, np.zeros(4, bool)) == [0, None, 0, 0]
    # The second must be drawn, so the third moves out of its way.
    assert maps.first_free(choices, sizes, np.ones(4, bool)) == [0, 0, 1, 0]
    assert maps.first_free([centres[:1], centres[1::2]], sizes[:2], np.zeros(2, bool)) == [0, 1]
