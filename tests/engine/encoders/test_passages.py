"""A long text is read whole, in passages."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import generated
from pith.engine.coding import reading
from pith.engine.coding.reading import TextReader
from pith.engine.encoders.passages import PassageRules
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.vectors import unit
from tests.engine.encoders.conftest import TEXTS

SENTENCES = [f"{text}." for text in generated.texts(30, (6, 12))]
LONG = " ".join(SENTENCES)
MOST_CHARACTERS = PassageRules().most_characters


def read(encoder, texts, most=None):
    reader = TextReader(Preprocessing(), generated.WORDS, encoder, np.zeros(0), reads="all")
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
        assert all(len(passage) <= 32 * PassageRules().passage_tokens for passage in found.texts)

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


def test_texts_are_cut_by_the_rules_that_are_given(folder):
    def encoder(**rules):
        return SentenceEncoder(folder, passage_rules=PassageRules(**rules))

    short = " ".join(SENTENCES[:2])
    assert encoder().passages([short]).texts == [short]
    assert encoder(long_tokens=8).passages([short]).texts == SENTENCES[:2]
    assert encoder(long_tokens=8, fewest_characters=999).passages([short]).texts == [short]
    assert max(len(text.split()) for text in encoder(passage_tokens=5).passages([LONG]).texts) <= 3
    brief = encoder(most_characters=len(short))
    assert brief.passages([LONG]).texts == SENTENCES[:2]
    assert (brief.count_cut([short, LONG]), brief.reach) == (1, f"{len(short)} characters")
    passages = encoder(text_share=1).passages([LONG])
    vectors = brief.embed(passages.texts)
    assert np.allclose(passages.in_their_texts(vectors), passages.joined(vectors), atol=1e-6)
