import pytest

from pith.engine.errors import InputError
from pith.engine.review.code_cells import by_text, from_cells, from_flags


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Price|App", ("Price", "App")),
        (" price |APP| Price|", ("Price", "App")),
        ("-", ()),
        ("'-", ()),
        (" – ", ()),
        ("'=Fees|New  one", ("=Fees", "New one")),
        ("In|out|App", ("In|out", "App")),
        ("Late, or lost", ("Late, or lost",)),
        ("  ", None),
    ],
)
def test_a_cell_of_codes(cell, names):
    assert from_cells([(7, cell)], ["Price", "App", "=Fees", "In|out"]).get(7) == names


@pytest.mark.parametrize("cell", ["Price; App", "app, price"])
def test_codes_joined_by_another_sign_get_a_message(cell):
    with pytest.raises(InputError, match=r"In row 3.*Join codes with \|"):
        from_cells(enumerate(["Price", "App", cell]))


def test_flags_as_people_fill_them_in():
    columns = {"price": ["1", "0", "", "X", "0", ""], "App": ["1.0", "0", "", "", "0", ""]}
    assert from_flags(columns, ["Price"]) == {0: ("Price", "App"), 1: (), 3: ("Price",)}
    with pytest.raises(InputError, match="Row 2 of “App” holds “2”"):
        from_flags({"Price": ["1", "0"], "App": ["0", "2"]})


def test_rows_with_one_text_get_what_most_of_them_got():
    said = {0: ("a",), 1: ("b", "c"), 2: ("c", "b"), 3: ()}
    assert by_text(said, {0: 9, 1: 9, 2: 9, 3: 8}) == ({1: ("b", "c"), 3: ()}, 1)
