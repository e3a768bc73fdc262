"""Keywords that always and never give a topic."""

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.engine.codebook.replay import apply_codebook
from pith.engine.errors import InputError
from pith.engine.training import categories
from pith.engine.training.recipe import Category, Recipe
from pith.workspace.coding import codebooks
from tests.generated import apply, fit
from tests.probing import BRIEF
from tests.workspace.reading import rows_by_id, topic_of


def holding(view, word):
    texts = view.texts(np.arange(len(view.predictions)))
    return {row for row, text in enumerate(texts) if word in text.split()}


def test_a_categorys_keyword_gives_its_topic_in_any_file(exported, tmp_path):
    listed = (Category("Fruit"), Category("Money", ("price*", "melon")), Category("Delivery"))
    view = fit(exported[0], topics=None, categories=listed, keep_to_list=True, settings=BRIEF)
    assert holding(view, "melon") <= rows_by_id(view.coding)[2]
    assert not holding(view, "melon") <= rows_by_id(apply_codebook(view.run, view.predictions))[2]
    wave = tmp_path / "wave.csv"
    wave.write_text("id,text\n1,T-Mobile offers competitive price.\n2,PRICES\n3,ripe grapes\n")
    imported = codebooks.from_file(codebooks.to_file(view.codebook))
    assert rows_by_id(apply(imported, wave, "text").coding)[2] == {0, 1}


def test_a_description_is_kept_and_finds_the_categorys_texts(exported):
    listed = categories.read(
        b"name,description\nOne,Ripe or mouldy fruit\nTwo,A rude agent\n", "l.csv"
    )
    view = fit(exported[0], topics=None, categories=listed, settings=BRIEF)
    assert view.coding.topics[0].description == "Ripe or mouldy fruit"
    assert [topic_of(view, theme) for theme in ("fruit", "staff")] == [1, 2]


def test_always_adds_never_takes_away_and_both_can_be_changed(view, edit):
    price, before = topic_of(view, "price"), rows_by_id(view.coding)
    changed = edit(view, e.Keywords(price, ("melon",), ("voucher",)))
    wanted = (before[price] | holding(view, "melon")) - holding(view, "voucher")
    assert wanted - before[price] and before[price] - wanted
    assert rows_by_id(changed.coding) == before | {price: wanted}
    assert rows_by_id(edit(changed, e.Keywords(price, ())).coding) == before


@pytest.mark.parametrize("order", [1, -1])
def test_a_code_given_by_hand_goes_before_both(view, order):
    price = topic_of(view, "price")
    melon, voucher = (min(holding(view, word)) for word in ("melon", "voucher"))
    edits = [
        e.Assign(price, (int(view.predictions.hashes[melon]),), "untag"),
        e.Assign(price, (int(view.predictions.hashes[voucher]),), "tag"),
        e.Keywords(price, ("melon",), ("voucher",)),
    ]
    rows = rows_by_id(view.after(*edits[::order]))[price]
    assert melon not in rows and voucher in rows


def test_after_a_merge_the_keywords_on_show_are_all_that_hold(view):
    price, app = topic_of(view, "price"), topic_of(view, "app")
    keywords, merge = e.Keywords(price, ("melon",), ("voucher",)), e.Merge(app, (price,), "both")
    plain = rows_by_id(view.after(merge))
    assert rows_by_id(view.after(keywords, merge))[app] == plain[app] | holding(view, "melon")
    assert rows_by_id(view.after(keywords, merge, e.Keywords(app, ()))) == plain


def test_a_rule_for_uncertain_texts_heeds_the_keywords(view):
    price, fruit = topic_of(view, "price"), topic_of(view, "fruit")
    keywords = [e.Keywords(fruit, (), ("melon",)), e.Keywords(price, ("grapes",))]
    rule = e.Rule(("melon",), reach="uncertain")
    added = e.Add("Melons", tuple(view.predictions.whole.vectors[3].tolist()), rule, 6)
    taken = rows_by_id(view.after(*keywords, added))[6]
    assert taken and taken == holding(view, "melon") - holding(view, "grapes")


def test_a_split_keeps_what_keywords_gave(view):
    price = topic_of(view, "price")
    keywords = e.Keywords(price, ("melon",), ("voucher",))
    rows = rows_by_id(view.after(keywords))
    centres = tuple(tuple(view.predictions.whole.vectors[row].tolist()) for row in (1, 6))
    split = rows_by_id(view.after(keywords, e.Split(price, ("a", "b"), centres, 6)))
    assert split[6] | split[7] == rows[price]


@pytest.mark.parametrize("keyword", ["*", "late + *"])
def test_a_keyword_of_stars_alone_is_refused(view, keyword):
    with pytest.raises(InputError, match="needs a letter"):
        view.after(e.Keywords(1, (keyword,)))
    with pytest.raises(InputError, match="needs a letter"):
        Recipe(categories=(Category("All", (keyword,)),)).check()
