"""With the real encoder, a subject is found wherever it stands in a long answer."""

from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from pith.engine.codebook import edits as e
from pith.engine.codebook.replay import apply_codebook
from pith.engine.encoders.files import ENGLISH, DownloadError, locate_encoder
from pith.engine.legacy.coders import coder_type
from pith.engine.review import labels, learning
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training import fitting
from pith.engine.training.recipe import Category, Recipe
from pith.engine.training.run import RunInfo

SUBJECTS = {
    "Delivery": ["The delivery was late", "My parcel was delivered damaged", "Slow shipping"],
    "Price": ["The price is too high", "Your prices keep going up", "It costs too much money"],
    "Staff": ["The staff were rude", "Your employees are unhelpful", "Unfriendly staff members"],
}
ANSWERS = [
    (topic, f"{said}{ending}.")
    for topic, phrasings in enumerate(SUBJECTS.values())
    for said, ending in product(phrasings, ("", " again", ", sadly", " this time", ", I think"))
]
RAMBLE = [
    f"{who} {did} {when}."
    for who, did, when in product(
        ("My sister", "An old friend", "Our grandson"),
        ("walked along the river", "sang in the choir", "planted roses", "read a history book"),
        ("in the spring", "on Sunday", "one grey morning", "after breakfast", "long ago"),
    )
]
PLANTED = list(product(ANSWERS[::15], (0, len(RAMBLE) // 2, len(RAMBLE))))
LONG = [" ".join([*RAMBLE[:at], said, *RAMBLE[at:]]) for (_, said), at in PLANTED]
WANTED = np.eye(3, dtype=bool)[[topic for (topic, _), _ in PLANTED]]


@pytest.fixture(scope="module")
def coder():
    try:
        locate_encoder(ENGLISH)
    except DownloadError:
        pytest.skip("the encoder is not downloaded, and the hub cannot be reached")
    listed = tuple(map(Category, SUBJECTS))
    recipe = Recipe(categories=listed, keep_to_list=True, preprocessing=Preprocessing())
    return fitting.fit([*(text for _, text in ANSWERS), LONG[-1]], recipe)


def rows(coder, texts):
    return coder.code(texts), pa.chunked_array([texts])


def test_the_subject_is_found_and_marked_and_no_other(coder):
    assert len(LONG[0].split()) > 480
    members = apply_codebook(coder.run, coder.code(LONG)).members
    assert np.array_equal(members.toarray(), WANTED)
    corpus, codes = coder.detail([LONG[2]])
    start, end = corpus.words.places[codes.word_mentions.toarray()[:, 0].argmax()]
    assert LONG[2][start:end] == "delivery"


def test_so_it_is_after_learning_from_short_answers(coder):
    short, long = rows(coder, [text for _, text in ANSWERS]), rows(coder, LONG)
    review = e.Review(tuple(short[0].hashes.tolist()), tuple((k + 1,) for k, _ in ANSWERS))
    learned = learning.learn(coder, labels.gather(coder.run, [review], [short]))
    recoded = long[0].recoded(learning.recode(coder, learned, [], long), learned.key)
    members = apply_codebook(coder.run, recoded, [learned], long[1]).members
    assert np.array_equal(members.toarray(), WANTED)


def test_a_run_that_was_stored_earlier_goes_on_reading_only_the_start(coder):
    stored = coder.run.info.to_json()
    del stored["legacy"]
    run = replace(coder.run, info=RunInfo.from_json(stored))
    earlier = coder_type(run).open(run)
    with_delivery, with_price = earlier.embed([LONG[2], LONG[5]])
    assert np.array_equal(with_delivery, with_price)
    assert (earlier.count_cut(LONG), coder.count_cut(LONG)) == (len(LONG), 0)
