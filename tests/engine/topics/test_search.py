import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.topics.search import commonest_values, with_values, with_words

TEXTS = [
    "Late  again",
    "chocolate, late",
    "chocolate",
    "It hasn’t come",
    "STRASSENLATERNE Übel",
    "cafe\u0301 $5 or $10 (a+b)",
    "买iPhone快递太慢",
    "",
]


def found(query, texts=TEXTS):
    return with_words(pa.chunked_array([texts], pa.string()), query).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("late", [0, 1, 2, 4]),
        ('"late"', [0, 1]),
        ("“late again”", [0]),
        ('"late" choc', [1]),
        ("hasn't", [3]),
        ("übel", [4]),
        ("café", [5]),
        ('"$5 or $10" (a+b)', [5]),
        (".*", []),
        ('"快递"', [6]),
        ('"iphone"', [6]),
        ('"late', []),
    ],
)
def test_search_by_words(query, rows):
    assert found(query) == rows


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters='"“”„'), max_size=30))
def test_any_text_finds_itself(text):
    assert 0 in found(text, [text])


def test_a_columns_values_are_compared_without_their_spaces():
    cells = pa.chunked_array([["North", " North ", ""], ["South", "North", " "]])
    assert commonest_values(cells, 2) == ["North", ""]
    assert with_values(cells, ["South", ""]).nonzero()[0].tolist() == [2, 3, 5]
