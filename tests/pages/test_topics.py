"""The tree's steps do what the page showed, whatever another tab has done since it was drawn."""

import re

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.jobs import learning
from pith.workspace.coding import codebooks, proposals, views
from tests.pages.driving import Tab, rows_of
from tests.workspace.reading import rows_by_id, topic_of


def elsewhere(view, edit):
    codebooks.commit(codebooks.current(view.run_id), [edit])
    return views.get(view.id)


def listed(tab):
    return [line["name"] for line in tab.component("tree")["lines"]]


@pytest.mark.parametrize("model", ["crntm-gmd", "nstcsg", "lda"])
def test_from_a_topic_to_its_words_and_its_answers(view_of, model):
    view = view_of(model)
    coding, column = view.coding, view.coding.ranking[1]
    topic, size = coding.topics[column], coding.sizes[column]

    tab = Tab("topics", run=view.run_id)
    sizes = [int(row["answers"]) for row in tab.data_of("topic-shares")]
    left = int(coding.uncoded.sum())
    assert sizes == sorted(coding.sizes, reverse=True) + [left] * bool(left)
    tab.step("tree", kind="open", line=topic.id)
    assert (tab.query_params["topic"], tab.heading) == (str(topic.id), topic.name)
    bars = tab.component("bars-words")["bars"]
    numbers = [int(bar["figure"]) for bar in bars]
    assert [bar["fill"] for bar in bars] == pytest.approx([n / max(numbers) for n in numbers])
    word = view.words()[column][0].text
    tab.step("bars-words", label=word)
    holding = sum(word in text.split() for text in view.texts(coding.rows_of(column)))
    assert re.search(f"“{word}” in {topic.name} · {holding} answer", tab.heading)
    assert len(rows_of(tab.download(key="rows-term"))) == holding
    tab.enter("Try a sentence", "the mouldy bananas")
    (explained,) = tab.elements("pith-explained")
    assert explained.xpath(".//mark")[-1].text_content() == "bananas"
    tab.expand("In the model")
    assert "overlap" in tab.says() and tab.component("bars-dictionary")["bars"]

    tab.follow(f"All {size}")
    assert f"{size} answers · Filter: under “{topic.name}”" in tab.says()


def test_each_step_is_one_change_and_quick_ones_do_not_clash(view):
    tab, names = Tab("topics", run=view.run_id), [topic.name for topic in view.coding.topics]
    tab.step("tree", kind="rename", line=1, name="First", wait=True)
    tab.step("tree", kind="rename", line=1, name="One", wait=True)
    tab.step("tree", kind="net", topics=[1, 2], net="A  net")
    tab.step("tree", kind="net", topics=[3], net="a NET")
    tab.step("tree", kind="rename", line=-10, name="Three")
    tab.step("tree", kind="order", lines=[5, -10, 4, 3, 2, 1], moved=4, parent=-10)
    assert listed(tab) == [names[4], "Three", names[3], names[2], names[1], "One"]
    assert len({line["colour"] for line in tab.component("tree")["lines"][1:]}) == 1
    tab.step("tree", kind="merge", topics=[2, 3])
    kept = max((2, 3), key=lambda topic: view.coding.sizes[topic - 1])
    assert (tab.heading, tab.component("tree")["merged"]) == (names[kept - 1], 1)
    tab.step("description", topic=kept, text="What it means")
    assert tab.component("description")["text"] == "What it means"
    tab.step("tree", kind="delete", topics=[5])
    assert re.search(r"\d\d answers went to Review", tab.says())
    assert listed(tab)[-1] == "Not yet coded"
    assert len(codebooks.history(view.run_id)) == 9
    tab.press("Undo")
    tab.press("Sort by size")
    assert listed(tab)[0] == "Three"


def test_a_step_that_would_overwrite_another_tabs_is_refused(view):
    tab = Tab("topics", run=view.run_id)
    view = elsewhere(elsewhere(view, e.Rename(1, "Elsewhere")), e.Merge(2, (3,), "Merged"))
    tab.step("tree", kind="rename", line=1, name="Lost", wait=True)
    tab.step("tree", kind="delete", topics=[2], wait=True)
    tab.step("tree", kind="rename", line=4, name="Kept")
    assert "not applied" in tab.says()
    assert codebooks.current(view.run_id).edits == (*view.codebook.edits, e.Rename(4, "Kept"))


def test_a_typed_name_picks_the_topic_that_has_it(view):
    tab, topic = Tab("topics", run=view.run_id), view.coding.topics[3]
    tab.step("tree", kind="add", text=f" {topic.name.upper()}:melon*")
    assert tab.heading == topic.name
    assert codebooks.current(view.run_id).edits == (e.Keywords(4, ("melon*",)),)

    tab.step("tree", kind="add", text="other")
    other = views.get(view.id).coding
    assert (other.other.name, other.sizes[-1]) == ("Other", 0)

    tab.step("tree", kind="add", text="Cheap:voucher")
    tab.enter("Name of the new topic", topic.name.lower())
    tab.press("Add them to that topic")
    coding = views.get(view.id).coding
    wanted = proposals.new_topic(view, ("voucher",), (), 0.55).rows
    assert len(coding.topics) == 6 and set(wanted) <= rows_by_id(coding)[4]


def test_a_phrase_becomes_a_topic_whose_ticks_outlast_typing_and_a_merge(view):
    tab = Tab("topics", run=view.run_id)
    tab.step("quotes", kind="phrase", text="melon,")
    assert (tab.typed("Name of the new"), tab.typed("Keywords")) == ("Melon", "melon")
    tab.enter("Phrases that mean it", "")
    off = [answer["id"] for answer in tab.component("new-")["answers"][:2]]
    tab.step("new-", id=off[0], isOff=True)
    tab.enter("Keywords", "melon, voucher")
    elsewhere(view, e.Merge(2, (3,), "Merged"))
    tab.step("new-", id=off[1], isOff=True, wait=True)
    tab.fill("Name of the new topic", "Melons")
    tab.press("Add the topic")
    rows = proposals.new_topic(view, ("melon", "voucher"), (), 0.55).rows
    kept = rows[~np.isin(view.predictions.hashes[rows], list(map(int, off)))]
    assert (tab.heading, rows_by_id(views.get(view.id).coding)[6]) == ("Melons", set(kept))


def test_a_pasted_frame_shows_its_mapping_and_its_new_topics_are_learned(view):
    old = {theme: view.coding.topics[topic_of(view, theme) - 1] for theme in ("price", "app")}
    fruit = topic_of(view, "fruit")
    view = elsewhere(view, e.Delete((fruit,), 1))
    tab = Tab("topics", run=view.run_id)
    tab.press("Paste a frame")
    tab.enter("Your frame", "Shop\n  price discount voucher\n  fruit bananas apples\nOther")
    assert tab.chosen(f"{old['price'].name}” becomes") == "price discount voucher"
    assert "by their names: fruit bananas apples\n" in tab.says() + "\n"
    assert "would lose their only topic" in tab.says()
    tab.select(f"{old['app'].name}” becomes", "keep it")
    tab.press("Use this frame")
    learning.wait(view)
    tab.wait()
    wanted = ["Shop", "price discount voucher", "fruit bananas apples", old["app"].name]
    assert listed(tab)[:5] == [*wanted, "Other"]
    assert int(tab.component("tree")["lines"][2]["count"]) > 50


def test_a_topic_that_a_stored_codebook_hides_can_be_brought_back(view):
    tab = Tab("topics", run=elsewhere(view, e.Hide(2)).run_id)
    tab.press("Bring it back")
    assert view.coding.topics[1].name in listed(tab)
