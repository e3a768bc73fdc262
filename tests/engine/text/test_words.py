import pytest
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.text.language import LANGUAGES
from pith.engine.text.words import (
    choose_vocabulary,
    count_words,
    split_words,
    stop_words,
    word_families,
)


def vocabulary(texts, language="en"):
    documents = [split_words(text, language) for text in texts]
    return set(choose_vocabulary(documents, stop_words(language)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++ and C# on ASP.NET/MVC", "c++ and c# on asp net mvc"),
        ("Größe der Straße", "größe der straße"),
        ("cafe\u0301 CAFÉ", "café café"),
        ("हिन्दी में सेवा", "हिन्दी में सेवा"),
        ("İstanbul", "istanbul"),
        ("الخِدمة سيـــئة", "الخِدمة سيئة"),
        ("Giao hàng chậm", "giao hàng chậm"),
        ("м’ясо та п'ять", "м'ясо та п'ять"),
        ("el col·legi", "el col·legi"),
        ("ＡＰＰ ﬁle Pith™", "app file pith"),
        ("Liefer\xadung", "lieferung"),
        ("❤️love it", "love it"),
        ("fish &amp; chips<br />caf&eacute; R&notes", "fish chips café r notes"),
        ("iPhone的客服态度不错", "iphone 的 客服 态度 不错"),
        ("カスタマーサポートの対応が遅くて", "カスタマーサポート の 対応 が 遅く て"),
        ("พนักงานแนะนำสินค้า", "พนักงาน แนะนำ สินค้า"),
    ],
)
def test_words_keep_their_spelling(text, words):
    assert split_words(text) == words.split()


def test_turkish_has_its_own_capitals_and_suffixes():
    assert split_words("IŞIK İzmir'den", "tr") == ["ışık", "izmir"]


@pytest.mark.parametrize(
    "address",
    [
        "https://example.com/a?b=c",
        "HTTP://EXAMPLE.COM",
        "www.example.org",
        "bit.ly/3xYz",
        "jo.smith+tag@mail.example.co.uk",
        "@help_desk",
        "@jo.smith",
        "@josé",
    ],
)
def test_addresses_are_no_words(address):
    assert split_words(f"see {address} today") == ["see", "today"]
    assert split_words(f"价格{address}，服务") == ["价格", "服务"]


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_is_split_the_same_beside_other_letters(text):
    assert split_words(f"{text} é") == [*split_words(text), "é"]


@given(st.text(), st.sampled_from(["en", "tr", "ja", "zh"]))
def test_any_text_gives_words_that_are_not_blank(text, language):
    assert all(word.strip() for word in split_words(text, language))


def test_elisions_leave_only_the_word():
    assert vocabulary(["I don´t think it’s John's"]) == {"think", "john"}
    assert vocabulary(["Aujourd'hui l'eau qu’il a jusqu'à l'hôtel"], "fr") == {"eau", "hôtel"}
    assert vocabulary(["dell'acqua nell'albergo"], "it") == {"acqua", "albergo"}


def test_emoji_are_words_only_where_there_are_no_others():
    assert vocabulary(["👍🏽👍🏽", "🇩🇪 ❤️!", "👨‍👩‍👧"]) == {"👍🏽", "🇩🇪", "❤️", "👨‍👩‍👧"}
    assert vocabulary(["tasty 🍕"]) == {"tasty"}


def test_numbers_and_signs_are_no_vocabulary():
    assert vocabulary(["12", "3.5", "?!", "___", "2021-03-04", "€ 5", "©", "٣٤", "x"]) == set()


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("de", "Hallo, der Weg ist leider nicht in Ordnung", "weg ordnung"),
        ("es", "No puedo abrir mi cuenta en el trabajo", "abrir cuenta trabajo"),
        ("fr", "Le retour est trop cher", "retour cher"),
        ("ru", "Я не могу получить свои деньги", "получить деньги"),
        ("ms", "Harga minyak di bank itu", "harga minyak bank"),
        ("ro", "Și prețul", "prețul"),
        ("zh", "我们觉得这个价格非常贵", "价格 贵"),
        ("zh", "我們覺得這個價格", "價格"),
        ("ja", "対応が悪かったし音がうるさかった", "対応 悪かった 音 うるさかった"),
        ("ja", "料理はとてもおいしかったです", "料理 おいしかった"),
        ("ja", "値段が高すぎる。予約できなかった", "値段 高すぎる 予約"),
        ("ja", "アプリの画面がとても遅くて困りました", "アプリ 画面 遅く 困り"),
        ("th", "พนักงานสำหรับการบริการครับ", "พนักงาน บริการ"),
    ],
)
def test_stop_words_go_and_topical_words_stay(language, text, words):
    assert vocabulary([text], language) == set(words.split())


def test_every_language_has_stop_words_and_families():
    for language in LANGUAGES:
        assert "the" in stop_words(language)
        assert len(set(word_families(["tisch", "ocean"], language))) == 2


def test_counts_follow_the_vocabulary():
    counts = count_words([["b", "a", "b", "z"], []], ["a", "b"])
    assert counts.toarray().tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize(
    ("languages", "forms", "other"),
    [
        (["en"], "card cards", "care"),
        (["de"], "straße strasse straßen", "strand"),
        (["ru"], "доставка доставки доставку", "доска"),
        (["ja"], "遅い 遅く 遅れ", "遅延"),
        (["ko"], "배송 배송이 배송은", "배달"),
        (["en"], "👍 👍🏽", "👎"),
        (["en", "de"], "fahrrad fahrräder", "fahrer"),
        (["de"], "liegt liegen", "lieferung"),
        (["de"], "geleert leeren leert", "lehrer"),
        (["de"], "abgestellt abstellen", "stelle"),
        (["nl"], "werkt werken gewerkt", "wereld"),
        (["de", "en"], "delivery deliveries", "deli"),
    ],
)
def test_forms_of_one_word_share_a_family(languages, forms, other):
    *same, different = word_families([*forms.split(), other], languages[0], languages[1:])
    assert len(set(same)) == 1
    assert different not in same


def test_no_words_have_no_families():
    assert word_families([], "en").shape == (0,)
