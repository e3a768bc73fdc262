"""Odd columns of texts each give a result, or a plain message before training starts."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pith.engine.coding.coder import Coder
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.progress import SILENT
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training import fitting
from pith.engine.training.recipe import Recipe
from pith.engine.training.training_set import bags_of_words, embedded
from pith.jobs import queue
from pith.workspace.data import datasets
from tests import generated
from tests.engine.tables.reading import as_csv
from tests.generated import answers

TEXTS = list(dict.fromkeys(text for _, text in generated.answers(90)))
ESSAY = " ".join(f"{text}." for text in TEXTS * 100)
EMOJI = [a + b for faces in ("😡😠👎💢", "😍👍🎉💖") for a in faces for b in faces]
THEME_OF = {text: theme for theme, text in generated.answers(90)} | {
    text: text[0] in "😡😠👎💢" for text in EMOJI
}
ONE_WORD = sorted({word for text in TEXTS for word in text.split()})
ODD = {
    "emoji only": EMOJI,
    "one word each": ONE_WORD,
    "half identical": TEXTS + ["the parcel was late"] * len(TEXTS),
    "an essay among short texts": [*TEXTS, ESSAY],
    "as many texts as topics": TEXTS[:3],
    "some without a known word": [*TEXTS, "12345", "of the", "https://example.org/a"],
}


@pytest.fixture
def fit(tmp_path):
    def train(texts, topics=3, **recipe):
        path = tmp_path / "texts.csv"
        path.write_bytes(numbered(texts))
        return generated.fit(path, "text", topics=topics, **recipe)

    return train


def numbered(texts):
    return as_csv([["id", "text"], *enumerate(texts, start=1)]).encode()


def words_of(view):
    return [[word.text for word in words if word.weight] for words in view.words()]


def assert_whole(view, texts):
    coding = view.coding
    assert view.texts(np.arange(len(texts))) == texts
    assert len(coding.status) == coding.base == len(texts)
    assert np.isfinite(coding.weights.data).all()
    assert ((coding.confidence >= 0) & (coding.confidence <= 1)).all()
    assert all(topic.name for topic in coding.topics)
    topic_of = dict(zip(texts, coding.main, strict=True))
    assert [topic_of[text] for text in texts] == list(coding.main)


def assert_themes_are_found(view, texts):
    """Texts share a topic if, and only if, they were made from one theme."""
    known = {text: row for row, text in enumerate(texts) if text in THEME_OF}
    if known:
        found = view.coding.main[list(known.values())]
        assert adjusted_rand_score([THEME_OF[text] for text in known], found) > 0.9
    else:  # single words, which the texts themselves cannot relate
        assert len(set(view.coding.main)) == len(view.coding.topics)


@pytest.mark.parametrize("texts", ODD.values(), ids=ODD)
def test_an_odd_corpus_is_coded_by_its_themes(fit, texts):
    view = fit(texts, topics=len({THEME_OF[text] for text in texts if text in THEME_OF}) or 3)
    assert_whole(view, texts)
    assert_themes_are_found(view, texts)


def test_two_texts_get_an_automatic_topic(fit):
    view = fit(TEXTS[:2], topics=None)
    assert_whole(view, TEXTS[:2])
    assert set(view.coding.main) == set(range(len(view.coding.topics)))


@pytest.mark.parametrize("texts", [EMOJI, ONE_WORD], ids=["emoji", "words"])
def test_the_number_of_topics_is_found_for_an_odd_corpus(fit, texts):
    view = fit(texts, topics=None)
    assert_whole(view, texts)
    assert 2 <= len(view.coding.topics) <= len(texts)
    themes = {
        (topic, THEME_OF.get(text)) for topic, text in zip(view.coding.main, texts, strict=True)
    }
    assert len(themes) == len(view.coding.topics), "a topic is empty, or mixes themes"


def test_one_text_more_than_a_batch(fit):
    view = fit(TEXTS, topics=5, settings={"batch_size": len(TEXTS) - 1})
    assert_whole(view, TEXTS)
    assert_themes_are_found(view, TEXTS)


def test_one_row_more_than_a_stored_chunk(fit, monkeypatch):
    monkeypatch.setattr(datasets, "CHUNK_ROWS", len(TEXTS))
    view = fit([*TEXTS, ""])
    assert [len(cells) for cells, _ in view.stream()] == [len(TEXTS), 1]
    assert view.coding.status[-1] == Status.BLANK


@pytest.mark.parametrize(
    ("texts", "topics", "cause"),
    [
        (["the parcel was late"] * 50, None, "only one distinct answer"),
        (TEXTS[:5] * 10, 6, "6 topics .* only 5 distinct"),
        (["n/a", "", "no idea", "."], 2, "blank or a non-answer"),
        (["12", "7.5", "of the"], 2, "no words to build topics from"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_before_any_work(fit, texts, topics, cause):
    with pytest.raises(InputError, match=cause):
        fit(texts, topics=topics)
    assert not datasets.listed()
    dataset = datasets.add(datasets.read(numbered(texts), "texts.csv"))
    with pytest.raises(InputError, match=cause):
        queue.start_training(dataset, 1, Recipe(topics=topics))
    assert not queue.listed()


def test_blanks_and_non_answers_keep_their_place_and_form_no_topic(fit):
    silent = ["", "n/a", "No idea", "  ", ".", "nothing at the moment"] * 10
    view = fit(silent + TEXTS)
    expected = [Status.NON_ANSWER if text.strip() else Status.BLANK for text in silent]
    assert list(view.coding.status[: len(silent)]) == expected
    assert view.coding.members[: len(silent)].nnz == 0
    assert view.coding.base == len(TEXTS)
    assert set(view.run.words) == set(ONE_WORD)


def test_the_analyst_s_lists_shape_the_topics_but_not_the_cells(fit):
    texts = [f"{text} (Form: page {n}) @ann https://a.org/{n}" for n, text in enumerate(TEXTS)]
    texts += ["all good", "no idea"]
    lists = {"extra_stop_words": ["Parcel"], "ignore": ["(Form: …)"], "non_answers": ["all good"]}
    view = fit(texts, preprocessing=replace(Preprocessing(), **lists))
    assert set(view.run.words) == {*ONE_WORD, "idea"} - {"parcel"}
    assert [status == Status.NON_ANSWER for status in view.coding.status[-2:]] == [True, False]
    assert view.texts(np.arange(len(texts))) == texts


def test_a_mixed_file_has_real_words_of_each_language(fit):
    subjects = (
        ("Die Straße ist {}", ["kaputt", "gesperrt", "überflutet", "voller Straßenschäden"]),
        ("Die Straßen sind {}", ["kaputt", "gesperrt", "überflutet", "viel zu glatt"]),
        ("配達が{}です", ["遅い", "早い", "丁寧", "とても便利"]),
        ("客服的态度{}", ["非常糟糕", "十分热情", "比较冷淡", "特别耐心"]),
    )
    view = fit([frame.format(end) for frame, ends in subjects for end in ends])
    lists = words_of(view)
    assert set(view.run.info.preprocessing.languages) == {"de", "ja", "zh"}
    assert {"überflutet", "配達", "客服", "态度"} <= {word for words in lists for word in words}
    assert not {"die", "ist", "です", "的"} & set(view.run.words)
    assert not any({"straße", "straßen"} <= set(words) for words in lists)


@pytest.mark.parametrize("topics", [10, 40])
def test_the_check_before_a_job_counts_list_answers_as_the_job_does(topics):
    """Thirty lists are thirty texts to learn from, though they share six items."""
    fruit = [f"{kind}{number} jam" for kind in ("plum", "fig") for number in range(3)]
    lists = [", ".join(pair) for pair in permutations(fruit, 2)]
    lines = "".join(f'{number},"{text}"\n' for number, text in enumerate(lists))
    dataset = datasets.add(datasets.read(f"id,answer\n{lines}".encode(), "lists.csv"))
    recipe = Recipe("lda", topics, encoder="corpus")
    assert dataset.rows == 30
    if topics > 30:
        with pytest.raises(InputError, match="only 30 distinct"):
            queue.start_training(dataset, 1, recipe)
    else:
        assert queue.get(queue.start_training(dataset, 1, recipe)).is_active
        assert fitting.fit(lists, recipe).run.info.topics == topics


@pytest.mark.parametrize(
    "other", [Recipe("lda", 5), Recipe(topics=5, settings={"preset": "paper", "epochs": 1})]
)
def test_a_training_set_with_word_states_serves_a_model_without(other):
    texts = [text for _, text in answers(100)]
    training = embedded(bags_of_words(texts, Recipe(encoder="corpus")), None, 0)
    run = fitting.learn(training, other, "cpu", SILENT)
    assert Coder(run, None).code(texts).whole.codes.shape == (100, 5)
