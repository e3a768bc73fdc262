from itertools import product

import pytest

from pith.engine.errors import InputError
from tests.engine.tables.reading import as_csv, read, texts_of

WESTERN = [
    "Très bon café",
    "Größe passt nicht",
    "It’s fine",
    "Didn’t “like” it",
    "El niño está bien",
    "Preço ótimo, não há",
    "well – maybe",
    "It cost 5€",
    "Blåbær på øya",
]
TOO_SHORT_TO_TELL = [
    ("cp1252", "El niño está bien"),
    ("cp1252", "Blåbær på øya"),
    ("mac-roman", "Größe passt nicht"),
    ("mac-roman", "Didn’t “like” it"),
    ("mac-roman", "well – maybe"),
    ("mac-roman", "It cost 5€"),
]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            case
            for case in product(("cp1252", "mac-roman"), WESTERN)
            if case not in TOO_SHORT_TO_TELL
        ),
        ("cp1250", "Příliš drahé zboží"),
        ("cp1250", "Zła jakość, późna dostawa"),
        ("cp1250", "Túl drága és késő"),
        ("cp1251", "Плохая доставка"),
        ("cp1253", "Πολύ καλό"),
        ("cp1254", "Çok güzel, teşekkürler"),
        ("gbk", "物流太慢了"),
        ("big5", "服務很好，物流太慢了"),
        ("shift_jis", "配送が遅い"),
        ("cp949", "배송이 느려요"),
        *(
            (encoding, text)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
            for text in ("plain", "物流太慢了，一直不到上门" * 9)
        ),
    ],
)
def test_a_short_file_in_any_usual_encoding(encoding, text):
    table = read(as_csv([["id", "text"], [1, text], [2, "ok"]]).encode(encoding))
    assert (table.names, table.cells.column(1)[0].as_py()) == (["id", "text"], text)


@pytest.mark.parametrize(("encoding", "text"), TOO_SHORT_TO_TELL)
def test_a_wrong_guess_shows_in_the_note_and_can_be_overruled(encoding, text):
    data = as_csv([["id", "text"], [1, text], [2, "ok"]]).encode(encoding)
    guessed = read(data)
    assert f'line 2 has "1,{guessed.cells.column(1)[0]}"' in guessed.notes[0]
    chosen = read(data, encoding=encoding)
    assert (chosen.cells.column(1)[0].as_py(), chosen.notes) == (text, [])


def test_the_first_odd_byte_may_come_late():
    table = read(("text\n" + "all is well here\n" * 70_000 + "Très bon café\n").encode("cp1252"))
    assert texts_of(table)[-1] == "Très bon café"
    assert 'cp1252, so that line 70,002 has "Très bon café"' in table.notes[0]


def test_a_line_of_cp1252_among_utf8_is_named():
    with pytest.raises(InputError, match=r"Line 4 .* not valid utf-8"):
        read("text\nGröße 好\nschön\n".encode() + "café\n".encode("cp1252"))


def test_utf16_without_its_mark_is_a_guess():
    assert (
        'utf-16-le, so that line 2 has "Très'
        in read("text\nTrès bon\n".encode("utf-16-le")).notes[0]
    )


def test_a_wrong_encoding_names_the_line():
    with pytest.raises(InputError, match=r"Line 3 .* not valid utf-8"):
        read("text\nfine\ncafé\n".encode("cp1252"), encoding="utf-8")


def test_a_given_encoding_is_used():
    assert texts_of(read("text\nGröße\n".encode("cp850"), encoding="cp850")) == ["Größe"]
