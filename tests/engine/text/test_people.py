import pytest

from pith.engine.text.people import may_name_a_person, plain_words

PLAIN = plain_words(["the delivery was late, but the driver had great manners; thanks, bill"])


@pytest.mark.parametrize(
    "text",
    [
        "Sarah was lovely",
        "thanks to priya at the desk",
        "Oluwaseun helped me at once",
        "The driver, Tadeusz, was rude",
        "dr okafor listened",
        "Late again. Regards, K. Wu",
        "my name is xin and I want a refund",
        "DAVID WAS GREAT",
        "Priyanka always smiles",
        "Shoutout to TAMIKA",
        "Thanks to Bill",
        "Иван очень помог",
        "田中さんが親切でした",
    ],
)
def test_a_text_that_may_name_someone(text):
    assert may_name_a_person(text, PLAIN)


@pytest.mark.parametrize(
    "text",
    [
        "Delivery was late",
        "Great Driver",
        "Awful. I waited until Monday for the NHS",
        "Need more vans",
    ],
)
def test_a_text_that_names_nobody(text):
    assert not may_name_a_person(text, PLAIN)


def test_a_german_noun_is_no_name():
    assert not may_name_a_person("Die Lampe am Weg ist kaputt", PLAIN, capital_nouns=True)
    assert may_name_a_person("Danke an Frau Öztürk", PLAIN, capital_nouns=True)
