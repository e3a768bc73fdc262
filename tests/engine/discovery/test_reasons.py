"""The choice among names, on words whose subjects are planted."""

import numpy as np
from scipy import sparse

from pith.engine.discovery.reasons import Cover
from pith.engine.models.corpus import Corpus, Words
from pith.engine.vectors import to_bytes, unit

AXES = np.eye(32, dtype=np.float32)
SIZES = (150, 80, 40, 20)  # of the subjects on the first axes; a fifth has one text
# The five subjects, a rewording of the first, and a name that nobody mentions.
NAMES = unit(np.vstack([AXES[:5], AXES[0] + 0.5 * AXES[9], AXES[10]]))
FIT = np.ones(len(NAMES))


def cover():
    subject = np.repeat(np.arange(5), (*SIZES, 1))
    vectors = unit(AXES[subject] + np.random.default_rng(0).normal(0, 0.05, (len(subject), 32)))
    rows = np.arange(len(subject))
    words = Words(np.arange(len(rows) + 1), to_bytes(vectors), 0 * rows, np.zeros((len(rows), 2)))
    return Cover(Corpus(sparse.csr_array((len(rows), 1)), vectors, words), NAMES)


def test_each_subject_that_enough_texts_have_gets_one_name():
    chosen = cover().choose(FIT, 0, 0, 25)
    assert len(chosen) == 4 and {1, 2, 3} < set(chosen) and {0, 5} & set(chosen)


def test_of_two_wordings_the_fitter_name_wins():
    for better, worse in ((0, 5), (5, 0)):
        merits = np.where(np.arange(len(NAMES)) == worse, 0.3, FIT)
        assert better in cover().choose(merits, 0, 0, 25)


def test_a_number_that_is_asked_for_takes_the_largest_and_never_an_unmentioned_name():
    assert sorted(cover().choose(FIT * [1, 1, 1, 1, 1, 0, 1], 0, 2, 2)) == [0, 1]
    assert sorted(cover().choose(FIT * [1, 1, 1, 1, 1, 0, 1], 0, 7, 7)) == [0, 1, 2, 3, 4]


def test_what_the_given_names_cover_is_not_drafted_again():
    assert sorted(cover().choose(FIT * [0, 0, 1, 1, 1, 1, 1], 2, 0, 25)) == [2, 3]


def test_names_for_the_same_words_are_twins_unless_both_must_stay_apart():
    apart = np.zeros(len(NAMES), bool)
    assert sorted(map(sorted, cover().twins([0, 5, 1], apart))) == [[0, 5], [1]]
    apart[[0, 5]] = True
    assert len(cover().twins([0, 5, 1], apart)) == 3
