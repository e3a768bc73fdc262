import pytest

from pith.engine.topics.quotes import excerpt, masked


@pytest.mark.parametrize(
    "private",
    [
        "jo.o'neil+x@mail.example.co.uk",
        "jo (at) example.org",
        "+44 (0)20 7946 0958",
        "(555) 010-4477",
        "06.12.34.56.78",
        "0171/2345678",
        "4111 1111 1111 1111",
        "482913",
    ],
)
def test_addresses_and_long_numbers_are_masked(private):
    assert masked(f"Use {private}, please") in (
        "Use [number], please",
        "Use [e-mail address], please",
    )


def test_a_number_within_a_word_is_masked():
    assert masked("Order AB123456, 电话13800138000") == "Order AB[number], 电话[number]"


@pytest.mark.parametrize(
    "plain",
    [
        "$1,250.00",
        "2019-2021",
        "2024-03-01",
        "1.3.2024",
        "10.00-12.00",
        "24/7",
        "5G @ home",
        "12000",
    ],
)
def test_prices_dates_and_hours_stay(plain):
    assert masked(f"It was {plain} then") == f"It was {plain} then"


def test_a_long_text_is_cut_between_sentences_around_its_mention():
    filler = "We came with the whole family and had a table by the window that day. " * 6
    text = f"{filler}The bill of 3.50 was wrong! {filler}"
    found = excerpt(text, text.index("bill"))
    assert found.startswith("[…] The bill of 3.50 was wrong! We came")
    assert found.endswith("that day. […]")
    assert excerpt("Short. And whole") == "Short. And whole"
