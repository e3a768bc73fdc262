"""What a first look at the sample must show, with the default encoder and model."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from pith.engine.codebook.replay import apply_codebook
from pith.engine.encoders.files import DownloadError
from pith.engine.topics import maps
from pith.engine.topics.words import coding_words
from pith.engine.training.fitting import fit
from pith.engine.training.recipe import Category, Recipe
from pith.engine.vectors import unit
from tests.generated import answers


@pytest.fixture(scope="module")
def cells():
    with (files("pith") / "sample/comments.csv").open("rb") as file:
        return pd.read_csv(file, keep_default_na=False)["comment"].tolist()


@pytest.fixture(scope="module")
def coder(cells):
    try:
        return fit(cells, Recipe())
    except DownloadError:
        pytest.skip("the encoder is not downloaded, and the hub cannot be reached")


def test_codes_are_sparse_and_open_gates_are_the_topics_that_count(coder, cells):
    coding = apply_codebook(coder.run, coder.code(cells), [], None)
    codes = coder.detail(cells)[1]
    assert (codes.raw[coding.answered] == 0).mean() >= 0.8
    opened = codes.controller.gates.round(3) >= coding.cutoff
    assert np.array_equal(opened[coding.answered], coding.members.toarray()[coding.answered] > 0)


def test_centroids_lie_among_their_words_in_the_model_and_on_the_map(coder, cells):
    run, coded = coder.run, coder.code(cells)
    words = coding_words(run, coded, apply_codebook(run, coded, [], None), None)
    owner = {}
    for rank in range(len(words[0])):
        for topic, top in enumerate(words):
            owner.setdefault(top[rank].position, topic)
    drawn, topic = np.array(list(owner)), np.array(list(owner.values()))

    def among_two_nearest(points, centroids):
        distances = np.linalg.norm(points[:, None] - centroids[:, 0], axis=2)
        return (distances.argsort(axis=1)[:, :2] == topic[:, None]).any(axis=1).mean()

    centroids = unit(maps.centroid_vectors(run.topics))
    assert among_two_nearest(unit(run.topics.word_space[drawn]), centroids) >= 0.8
    chosen, points, places = maps.lay_out_topics(run.topics, words, maps.quick_plane)
    assert among_two_nearest(points[np.searchsorted(chosen, drawn)], places) >= 0.8


def test_a_category_that_nobody_wrote_about_stays_empty(coder, cells):
    listed = ["late delivery", "prices", "refund", "the app", "horse racing", "volcano eruptions"]
    listed += ["Parking", "Staff uniforms"]
    named = fit(cells, Recipe(categories=tuple(map(Category, listed)), keep_to_list=True))
    sizes = apply_codebook(named.run, named.code(cells)).sizes
    assert sizes[:4].min() > 30 and sizes[4:].max() <= 0.003 * len(cells)


def test_among_whole_texts_one_on_another_subject_is_uncertain(coder):
    texts = [text for _, text in answers(300)]
    whole = fit(texts, Recipe(topics=5, settings={"topics_of": "texts"}))
    other = ["How do I merge two git branches?", "My knee hurts after surgery", "Taxes and the war"]
    counted = apply_codebook(whole.run, whole.code(other + texts)).members.sum(axis=1) > 0
    assert not counted[:3].any() and counted[3:].mean() > 0.95


def test_a_single_topic_takes_every_answer(coder, cells):
    single = fit(cells[:100], Recipe(topics=1))
    coding = apply_codebook(single.run, single.code(cells[:100]))
    assert coding.sizes.tolist() == [coding.base]
