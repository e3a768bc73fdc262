"""A long text is read whole, in passages. Runs of the first edition go on cutting it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import generated
from pith.engine.coding import reading
from pith.engine.coding.reading import TextReader
from pith.engine.encoders.passages import MOST_CHARACTERS, PASSAGE_TOKENS
from pith.engine.encoders.sentence import EDITION, SentenceEncoder
from pith.engine.errors import InputError
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.vectors import unit
from tests.engine.encoders.conftest import TEXTS

SENTENCES = [f"{text}." for text in generated.texts(30, (6, 12))]
LONG = " ".join(SENTENCES)


def read(encoder, texts, most=None):
    reader = TextReader(Preprocessing(), generated.WORDS, encoder, np.zeros(0), stop_words=True)
    return reader.read(texts, most=most)


def test_passages_hold_all_of_any_text_and_fit_the_encoder(folder):
    encoder = SentenceEncoder(folder)
    pieces = st.sampled_from(["balak ", "x" * 99, ". ", ",", "\n", " " * 999, "慢。", "!" * 70])

    @settings(max_examples=40)
    @given(st.lists(st.tuples(pieces, st.integers(1, 40)), max_size=6))
    def check(repeated):
        text = "".join(piece * times for piece, times in repeated)[:MOST_CHARACTERS]
        found = encoder.passages([text])
        assert "".join("".join(found.texts).split()) == "".join(text.split())
        assert all(map(text.startswith, found.texts, found.starts))
        assert not any(e.overflowing for e in encoder._tokenizer.encode_batch(found.texts))
        assert all(len(passage) <= 32 * PASSAGE_TOKENS for passage in found.texts)

    check()


def test_each_word_of_a_long_text_is_read_as_in_its_sentence_alone(folder, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CHARACTERS", 2000)
    encoder = SentenceEncoder(folder)
    alone, texts = read(encoder, SENTENCES), [LONG, TEXTS[0], "", LONG.upper(), TEXTS[1], LONG]
    corpus = read(encoder, texts)
    words = corpus.words.take(np.array([5]))
    assert [LONG[start:end] for start, end in words.places] == LONG.replace(".", "").split()
    assert np.array_equal(words.states, alone.words.states)
    contexts = words.contexts.vectors[words.contexts.which]
    expected = 0.7 * alone.embeddings[alone.words.rows] + 0.3 * corpus.embeddings[5]
    assert (unit(contexts) * unit(expected)).sum(axis=1).min() > 0.9999
    assert corpus.words.take(np.array([1, 2, 4])).contexts is None
    assert np.array_equal(corpus.embeddings, encoder.embed(texts))


def test_training_takes_its_few_words_from_all_over_a_long_text(folder):
    words = read(SentenceEncoder(folder), [TEXTS[-1], LONG], most=20).words
    assert words.starts.tolist() == [0, 20, 40]
    assert words.places[19, 0] == 19 * len("balak ")
    assert words.places[-1, 0] > 0.9 * len(LONG)


def test_a_huge_cell_is_read_up_to_a_bound_and_counted(folder):
    encoder, huge = SentenceEncoder(folder), " ".join([LONG] * 300)
    words = read(encoder, [huge]).words
    assert MOST_CHARACTERS - 9 < words.places[-1, 1] < MOST_CHARACTERS + 9
    assert encoder.count_cut([huge, LONG]) == 1


@pytest.mark.parametrize("order", [(1, EDITION), (EDITION, 1)])
def test_the_editions_differ_only_on_long_texts_and_can_share_a_cache(folder, tmp_path, order):
    texts, found = [*TEXTS[-9:], LONG], {}
    for edition in order:
        found[edition] = read(SentenceEncoder(folder, cache=tmp_path, edition=edition), texts)
        uncached = read(SentenceEncoder(folder, edition=edition), texts)
        assert np.array_equal(found[edition].embeddings, uncached.embeddings)
        assert np.array_equal(found[edition].words.states, uncached.words.states)
    old, new = (found[edition].take(slice(-1)) for edition in (1, EDITION))
    assert np.array_equal(old.embeddings, new.embeddings)
    assert np.array_equal(old.words.states, new.words.states)
    assert found[1].words.places[-1, 1] < len(LONG) / 4


def test_a_run_of_a_later_edition_is_refused(folder):
    with pytest.raises(InputError, match="Upgrade Pith"):
        SentenceEncoder(folder, edition=EDITION + 1)
