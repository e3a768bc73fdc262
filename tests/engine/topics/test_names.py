"""Topics get phrases that people wrote, no two alike."""

from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from pith.engine.text.preprocessing import Preprocessing
from pith.engine.topics.names import PHRASES, SINGLE_WORDS, name_topics
from pith.engine.topics.phrases import Passages, locate_words, rank_phrases
from pith.engine.topics.words import top_words
from pith.engine.vectors import unit

CARDS = [
    "Card not arrived",
    "My card not arrived yet",
    "Hello, card not arrived. Help!",
    "why has the card not arrived?",
]
TOP_UPS = ["top-up failed again", "My top-up failed", "The top-up failed, why?", "failed, sadly"]


def names(groups, language="en", taken=(), calls=None, question=""):
    """Under an encoder that only counts words."""
    preprocessing = Preprocessing(language)

    def embed(texts):
        if calls is not None:
            calls.append(len(texts))
        vectors = np.zeros((len(texts), 997), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[crc32(word.encode()) % 997 for word in preprocessing.words(text)]] = 1
        return unit(vectors)

    centres = unit(np.array([embed(group).sum(axis=0) for group in groups]))
    main = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    texts = [text for group in groups for text in group]
    return name_topics(texts, main, centres, preprocessing, embed, taken, question=question)


def test_a_varied_topic_gets_one_phrase_and_no_list():
    odd = [f"thing{letter}{other}" for letter in "abcdefgh" for other in "klmno"]
    assert names([["slow"] * 5 + ["memory"] * 4 + ["crashes"] * 3 + odd[:18]]) == ["Slow"]


def test_no_name_only_repeats_the_question():
    texts = ["the cards", "cards", "Cards!", "lost cards", "cards get lost"]
    assert names([texts]) == ["Cards"]
    assert names([texts], question="What is wrong with your card?") in (["Lost"], ["Lost cards"])
    assert names([texts], question="Q3: Overall, what is wrong with your card?") != ["Cards"]
    assert names([texts], question="Say what is wrong with cards, fees or staff") == ["Cards"]
    assert names([texts], question="What is wrong (cards, fees)?") == ["Cards"]


def test_a_name_keeps_negations_and_hyphens():
    assert names([CARDS, TOP_UPS]) == ["Card not arrived", "Top-up failed"]


@pytest.mark.parametrize(
    ("language", "texts", "name"),
    [
        ("zh", ["快递太慢了", "你们的快递太慢", "快递太慢，退货"], "快递太慢"),
        (
            "de",
            ["Laterne defekt", "Die Laterne defekt, bitte", "Laterne defekt!"],
            "Laterne defekt",
        ),
        ("en", ["Run an Excel macro", "Excel macro", "my Excel macro"], "Excel macro"),
        ("en", ["Late delivery", "Late delivery!", "Late delivery again"], "Late delivery"),
        ("en", ["card hasn't arrived", "My card hasn't arrived"], "Card hasn't arrived"),
        ("en", ["iPhone app", "the iPhone app"], "iPhone app"),
    ],
)
def test_a_name_is_spelled_as_people_spell_it(language, texts, name):
    assert names([texts], language) == [name]


def test_a_name_does_not_cross_punctuation():
    assert names([["blog, webinars", "blog. webinars", "blog; webinars"]])[0] in {
        "Blog",
        "Webinars",
    }


def test_what_many_give_as_their_whole_answer_wins():
    texts = ["Webinars", "webinars!", "blog, webinars", "Webinars would be nice", "online webinars"]
    assert names([[*texts, "more online webinars"]]) == ["Webinars"]


def test_a_phrase_needs_two_texts():
    assert names([["who knows more about marketing", "no marketing budget"]]) == ["Marketing"]


def test_a_taken_name_is_not_given_again_in_other_words():
    (name,) = names([CARDS], taken=["Arrived cards"])
    assert name in {"Card", "Arrived", "Not arrived"}


def test_a_topic_of_stop_words_is_called_after_an_answer():
    assert names([["wszystko dobrze", "dobrze!"]], "pl") == ["Dobrze"]


def test_topics_without_words_are_called_other():
    assert names([[], ["12"], CARDS], taken=["other"])[:2] == ["Other 2", "Other 3"]


def test_a_few_candidates_a_topic_are_embedded_in_one_call():
    groups = [[f"red{k} green{k} blue{k} pink{k} grey{k} tan{k}"] * 3 for k in range(20)]
    calls = []
    names(groups, calls=calls)
    (embedded,) = calls[len(groups) :]
    assert embedded <= len(groups) * (PHRASES + SINGLE_WORDS)


_PIECES = [
    "card",
    "Cards",
    "lost",
    "not",
    "the",
    "İş",
    "ﬁle",
    "快递",
    "😀",
    "$5",
    "<b>",
    "c++",
    "'",
    ",",
]
_TEXTS = st.lists(st.sampled_from([*_PIECES, " ", " ", " "]), max_size=12).map("".join)


@settings(max_examples=60)
@given(st.lists(st.lists(_TEXTS, max_size=4), min_size=1, max_size=5))
def test_names_differ_and_were_written(groups):
    found = names(groups)
    assert len({name.casefold() for name in found}) == len(groups)
    for name, texts in zip(found, groups, strict=True):
        assert "," not in name
        assert name.startswith("Other") or any(name[1:] in text for text in texts)


def test_words_are_located_where_lower_case_changes_the_length():
    text = "Œuvre… ½ ＡＢＣ İyi Straße"
    found = [text[start:end] for _, start, end in locate_words(text, Preprocessing())]
    assert found == ["Œuvre", "ＡＢＣ", "İyi", "Straße"]


def test_the_slider_trades_common_phrases_for_distinctive_ones():
    english = Preprocessing()
    texts = ["bank account"] * 5 + ["frozen card", "frozen cards"] * 3
    found, elsewhere = Passages(texts, english).phrases(), ["my Bank account"] * 50

    def ranked(power):
        return [text for text, _ in rank_phrases(found, elsewhere, 1, english, power, 5)]

    assert ranked(0) == ["bank account", "frozen cards"]
    assert ranked(1) == ["frozen cards", "bank account"]


def test_a_word_that_stands_in_most_topics_alike_is_no_top_word_in_any_language():
    # Columns: a filler, then one word for each of four topics; the first of those is in two.
    topic = np.repeat(np.arange(4), 10)
    counts = np.column_stack([np.ones(40), topic < 2, *(topic == k for k in range(1, 4))])
    members = sparse.csr_array(np.eye(4)[topic])
    ranked = top_words(sparse.csr_array(counts), members)
    assert [sorted(word for word, _ in top) for top in ranked] == [[1], [1, 2], [3], [4]]

    texts = [f"zibo {word}" for word in ("lumo", "vaka", "teri") for _ in range(5)]
    names = name_topics(
        texts,
        np.repeat(np.arange(3), 5),
        np.eye(3),
        Preprocessing(),
        lambda texts: np.zeros((len(texts), 3)),
    )
    assert names == ["Lumo", "Vaka", "Teri"]


def test_a_phrase_does_not_open_with_the_second_half_of_a_word():
    damaged = ["พัสดุเสียหายตอนจัดส่ง", "กล่องเสียหายมาก", "สินค้าเสียหายตอนจัดส่ง"]
    phrases = {phrase.text for phrase in Passages(damaged, Preprocessing("th")).phrases()}
    assert "เสียหาย" in phrases
    assert not any(phrase.startswith(("หาย", "ส่ง")) for phrase in phrases)


def test_small_words_are_known_as_people_type_them():
    assert {"جداً", "شكرًا", "الى"} <= Preprocessing.detect([], "ar").stop_words()
    hindi = ["login nahi ho raha hai", "price bahut zyada hai", "mera parcel nahi aaya"]
    assert {"hai", "ka", "raha"} <= Preprocessing.detect(hindi).stop_words()
    assert "main" not in Preprocessing.detect(["the main thing", "par for it", "hai"]).stop_words()
