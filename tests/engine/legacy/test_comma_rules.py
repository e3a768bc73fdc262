import pytest
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.legacy.comma_rules import MAX_PARTS, find_parts
from pith.engine.text.preprocessing import Preprocessing

ENGLISH = Preprocessing()


@pytest.mark.parametrize(
    ("language", "text", "parts"),
    [
        ("en", "project booths, webinars, blog", ["project booths", "webinars", "blog"]),
        ("en", "newsletter or podcasts & videos, etc.", ["newsletter", "podcasts", "videos"]),
        ("en", "- prices\n2) the app", ["prices", "the app"]),
        ("en", "The van was late. The fruit was bad!", ["The van was late", "The fruit was bad!"]),
        ("en", "I paid 1,000 pounds vs. 2.5 euros", []),
        ("en", "I tried to use my debit card but the payment did not go through", []),
        ("de", "Müll und kaputte Laternen", ["Müll", "kaputte Laternen"]),
        ("zh", "快递太慢，价格太贵。", ["快递太慢", "价格太贵"]),
    ],
)
def test_sentences_and_list_items(language, text, parts):
    assert [text[a:b] for a, b in find_parts(text, Preprocessing(language))] == parts


@pytest.mark.parametrize("space", [" ", "\t", "\u00a0"])
def test_a_long_run_of_spaces_changes_no_part(space):
    text = f"The van{space * 100_000}was late; the fruit was bad"
    parts = [text[a:b].split() for a, b in find_parts(text, ENGLISH)]
    assert parts == [["The", "van", "was", "late"], ["the", "fruit", "was", "bad"]]


@given(
    st.lists(st.sampled_from(["van", "and", ",", ". ", "\n", " ", "- ", "é", "。"])).map("".join)
)
def test_parts_are_in_order_and_never_overlap(text):
    spans = find_parts(text, ENGLISH)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert len(spans) != 1 and len(spans) <= MAX_PARTS
    assert all(text[a:b].strip() for a, b in spans)
