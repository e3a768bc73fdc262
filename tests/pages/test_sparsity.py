import pytest

from tests.pages.driving import Tab, expect_texts

FAMILIES = ["crntm-gd", "nstcsg", "lda"]


@pytest.mark.parametrize("model", FAMILIES)
def test_a_bar_leads_to_the_texts_that_its_data_counts(view_of, model):
    tab = Tab("sparsity", run=view_of(model).run_id)
    bars = tab.data_of("topics-per-text")
    tallest = max(range(len(bars)), key=lambda bar: int(bars[bar]["texts"]))
    tab.click("topics-per-text", tallest)
    expect_texts(tab, f"Answers with {bars[tallest]['topics']}", bars[tallest]["texts"])
    assert set(FAMILIES) <= {row["model"] for row in tab.data_of("word-sparsity")}
