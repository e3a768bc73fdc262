import csv
from itertools import product

import pytest

from pith.engine.text.boilerplate import find_boilerplate
from pith.engine.text.preprocessing import Preprocessing

TEXTS = [
    f"my {thing} was {fault} {when}"
    for thing, fault, when in product(
        ["parcel", "card", "refund", "order", "invoice"],
        ["late", "lost", "wrong", "refused"],
        ["today", "again", "last week"],
    )
]
NAMES = ["Ann Lee", "Bob", "Carla Diaz", "Dev", "Eve", "Fred", "Gus"]


def half_with(template):
    return [
        template.format(text=text, name=NAMES[row % 7], number=1000 + row) if row % 2 else text
        for row, text in enumerate(TEXTS)
    ]


@pytest.mark.parametrize(
    ("template", "patterns"),
    [
        ("{text}\r\n\r\nSent from my iPhone", {"Sent from my iPhone"}),
        ("{text} Sent from my iPhone", {"Sent from my iPhone"}),
        ("{text}\nBest regards,\n{name}", {"Best regards, …"}),
        ("[EXTERNAL] {text}", {"[EXTERNAL]"}),
        ("{text} (Found by: {name})", {"(Found by: …)"}),
        ("{text}（来源：{name}）", {"（来源： …）"}),
        ("Ticket #{number} - {text}", {"Ticket … -"}),
        ("Order number: {number}\nMessage: {text}", {"Order number: … Message:"}),
        ("What could we do better? {text}", {"What could we do better?"}),
        ("{text}\nSubmitted by {name} via the form.", {"Submitted by … via the form."}),
        (
            "{text}\nThis is confidential. Call {number} for help.",
            {"This is confidential. Call … for help."},
        ),
    ],
)
def test_boilerplate_is_offered_and_ignoring_it_leaves_the_text(template, patterns):
    texts = half_with(template)
    offers = find_boilerplate(texts)
    assert {offer.pattern for offer in offers} == patterns
    assert all(offer.rows == 30 and offer.example in texts[1] for offer in offers)
    preprocessing = Preprocessing(ignore=tuple(offer.pattern for offer in offers))
    assert [preprocessing.clean(text) for text in texts] == TEXTS


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", " ", "12", "..."] * 10,
        half_with("How do I find out why {text}?"),
        half_with("{text} at the project booths"),
        TEXTS + ["It never came. I want my money back."] * 60,
        TEXTS + [f"Order {number} never came. I want my money back." for number in range(60)],
        half_with("{text}. The driver was rude.") + ["The driver was rude"] * 10,
    ],
)
def test_popular_content_is_not_offered(texts):
    assert find_boilerplate(texts) == []


def test_a_footer_under_an_empty_message_is_still_a_footer():
    texts = [*half_with("{text}\nSent from my iPhone"), "Sent from my iPhone"]
    assert [offer.rows for offer in find_boilerplate(texts)] == [31]


def test_no_pattern_is_offered_that_would_take_content_with_it():
    texts = [f"Order number {row}\n{text}" for row, text in enumerate(TEXTS[:30])]
    texts += [f"With order number {row} {text}" for row, text in enumerate(TEXTS[30:])]
    assert find_boilerplate(texts) == []


def test_rows_are_counted_beyond_the_sample():
    assert [offer.rows for offer in find_boilerplate(half_with("[WEB] {text}") * 100)] == [3_000]


def test_a_city_s_address_search(shared):
    with (shared / "field" / "konstanz-complaints.csv").open(encoding="utf-8-sig") as file:
        texts = max(zip(*csv.reader(file), strict=True), key=lambda cells: len("".join(cells)))
    offers = find_boilerplate(texts)
    assert [(offer.pattern, offer.rows) for offer in offers] == [("(Adresssuche nach: …)", 605)]


def test_no_offer_ends_inside_brackets():
    places = ["Bahnhof", "Hafen", "Markt", "Rathaus", "Friedhof", "Kino"]
    texts = [f"Die Lampe am {place} ist defekt (Quelle: App)" for place in places]
    offers = [offer.pattern for offer in find_boilerplate(texts)]
    assert offers
    assert all(offer.count("(") == offer.count(")") for offer in offers)
