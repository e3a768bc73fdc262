import re

import pytest

from tests.pages.driving import Tab, rows_of


@pytest.mark.parametrize("model", ["crntm-gmd", "nstcsg", "lda"])
def test_from_a_topic_to_its_words_and_its_texts(view_of, model):
    view = view_of(model)
    coding = view.coding
    column = coding.ranking[1]
    topic, size = coding.topics[column], coding.sizes[column]

    tab = Tab("topics", run=view.run_id)
    sizes = [int(row["texts"]) for row in tab.data_of("topic-shares")]
    assert sizes == sorted(coding.sizes, reverse=True)
    tab.click("bars-overview", 1)
    assert (tab.query_params["topic"], tab.heading) == (str(topic.id), topic.name)
    word = view.words()[column][0].text
    tab.click("bars-words", 0)
    holding = sum(word in text.split() for text in view.texts(coding.rows_of(column)))
    assert re.search(f"“{word}” in this topic · {holding} text", tab.heading)
    assert len(rows_of(tab.download(key="rows-term"))) == holding
    tab.enter("Try a sentence", "the mouldy bananas")
    (explained,) = tab.elements("pith-explained")
    assert explained.xpath(".//mark")[-1].text_content() == "bananas"

    tab.follow(f"All {size} texts")
    assert tab.heading == f"{size} of 300 rows"
    tab.open_card(0)
    shown = tab.texts("pith-explained", tab.get_by_key("explained-row"))
    assert shown == view.texts(coding.rows_of(column)[:1])


def test_word_bars_are_as_long_as_their_numbers(view):
    _, bars, _, figures, *_ = Tab("topics", run=view.run_id).traces("bars-words")
    numbers = list(map(int, figures["text"]))
    assert bars["x"] == pytest.approx([number / max(numbers) for number in numbers])
