"""From tokens to words, and from words to the stretch of text that each topic gets."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.coding.reading import pooled
from pith.engine.coding.stretches import _mean_states, stretches
from pith.engine.encoders.sentence import Tokens
from pith.engine.vectors import to_bytes, unit


def places_of(text):
    return np.array([word.span() for word in re.finditer(r"\w+", text)]).reshape(-1, 2)


def test_a_words_state_is_the_mean_of_its_own_tokens():
    # [CLS] un ##ripe figs [SEP], then [CLS] late [SEP] of a text that was cut short.
    places = np.array([(0, 0), (0, 2), (2, 6), (7, 11), (0, 0), (0, 0), (0, 4), (0, 0)])
    states = to_bytes(np.random.default_rng(0).normal(size=(8, 16)))
    words = np.array([(0, 6), (7, 11), (0, 4), (5, 8)])
    found = pooled(Tokens(np.array([5, 3]), places, states), np.array([0, 0, 1, 1]), words)
    assert unit(found[0]) == pytest.approx(unit(unit(states[1:3]).sum(axis=0)), abs=0.01)
    assert np.array_equal(found[1:], [states[3], states[6], np.zeros(16)])


def test_a_stretchs_vector_is_the_mean_of_its_words_in_whichever_block(monkeypatch):
    monkeypatch.setattr("pith.engine.coding.stretches.BLOCK", 2)
    states = to_bytes(np.random.default_rng(0).normal(size=(9, 16)))
    first, lengths = np.array([0, 2, 4, 4, 5]), np.array([2, 1, 0, 0, 4])
    wanted = [unit(states)[a : a + n].sum(axis=0) for a, n in zip(first, lengths, strict=True)]
    assert _mean_states(states, first, lengths) == pytest.approx(to_bytes(np.array(wanted)), abs=1)


@pytest.mark.parametrize(
    ("text", "best", "wanted"),
    [
        ("very late again, and rude staff", (1, 4), ["very late again", "and rude staff"]),
        ("Hello. It was late. Fine. Rude too!", (3, 5), ["It was late", "Rude too!"]),
        ("costs 1,000 pounds; slow", (0, 4), ["costs 1,000 pounds", "slow"]),
        ("late rude", (0, 1), ["late", "rude"]),
        ("late again", (0, 0), []),
    ],
)
def test_each_topic_gets_the_stretch_around_its_best_word(text, best, wanted):
    places = places_of(text)
    chances = np.eye(len(places))[:, best]
    assert [text[a:b] for a, b, _ in stretches(text, places, chances)] == wanted


@given(
    st.lists(st.sampled_from(["van", "é", ",", ". ", "\n", " ", " - ", "(", "。"])).map("".join),
    st.integers(0, 99),
)
def test_stretches_are_in_order_and_hold_their_best_words(text, seed):
    places = places_of(text := f"a {text} b")
    chances = np.random.default_rng(seed).random((len(places), 3))
    found = list(stretches(text, places, chances))
    edges = [edge for stretch in found for edge in stretch[:2]]
    assert edges == sorted(edges)
    for start, end, topic in found:
        first, last = places[chances[:, topic].argmax()]
        assert start <= first and last <= end
