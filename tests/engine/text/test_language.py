import csv
import random
from itertools import product

import pytest

from pith.engine.text.language import LANGUAGES, detect_languages, sample_texts

COMMENTS = {
    "en": ["The parcel came two days late", "Nobody answered my call", "The app keeps crashing"],
    "de": [
        "Das Paket kam zwei Tage zu spät",
        "Niemand ging ans Telefon",
        "Die Ware war beschädigt",
    ],
    "fr": ["Le colis est arrivé en retard", "Personne ne répond au téléphone", "C'est trop cher"],
    "es": ["El paquete llegó muy tarde", "Nadie contesta el teléfono", "Los precios han subido"],
    "tr": ["Kargo iki gün geç geldi", "Telefona kimse bakmıyor", "Fiyatlar çok yüksek"],
    "ru": ["Посылка пришла с опозданием", "Никто не отвечает на звонки", "Цены слишком высокие"],
    "hi": ["पार्सल दो दिन देर से आया", "कोई फ़ोन नहीं उठाता है", "कीमत बहुत ज़्यादा है"],
    "zh": ["快递晚了两天", "客服不接电话", "价格太贵了"],
    "ja": ["配送が遅かったです", "電話がつながりません", "料金が高すぎる"],
    "ko": ["배송이 너무 느려요", "전화를 안 받아요", "가격이 비싸요"],
    "th": ["การจัดส่งช้ามาก", "พนักงานไม่สุภาพ", "ราคาแพงเกินไป"],
}
TERSE = {
    "en": ("good|bad|poor|better|great|slow", "price|service|delivery|staff|website|food|signal"),
    "es": ("buen|mal|mejor|poco|gran|más", "precio|servicio|envío|personal|soporte|trato|horario"),
    "de": ("guter|schlechter|kein|mehr|besserer", "Preis|Service|Versand|Empfang|Vertrag|Kaffee"),
    "fr": ("bon|mauvais|meilleur|petit|beau", "prix|service|réseau|accueil|repas|choix|contrat"),
    "nl": ("goede|slechte|trage|snelle|betere", "prijs|service|levering|kwaliteit|keuze|kamer"),
}


def terse(language, count):
    pairs = list(product(*(words.split("|") for words in TERSE[language])))
    return [" ".join(pair) for pair in random.Random(0).sample(pairs, count)]


def sentences(language):
    return [" ".join(three) for three in product(COMMENTS[language], repeat=3)]


def column(path, name):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


@pytest.mark.parametrize("language", COMMENTS)
def test_three_comments_tell_the_language(language):
    assert detect_languages(COMMENTS[language]) == (language,)
    assert language in LANGUAGES


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", "  "],
        ["12", "3.5", "?"],
        ["👍", "😡"],
        ["price", "menu", "pizza", "service", "app"],
        ["k8s CI/CD", "gRPC", "OAuth2 SSO", "LDAP", "etcd"],
        ["Kuma"],
        ["Pravega", "TiKV"],
        ["https://example.de/wie-geht-es-dir-heute-und-morgen"],
    ],
)
def test_english_is_assumed_where_the_texts_do_not_tell(texts):
    assert detect_languages(texts)[0] == "en"


def test_single_words_in_another_script_are_never_english():
    assert detect_languages(["цена", "доставка", "качество"])[0] != "en"


def test_a_mixed_file_lists_its_languages_by_share():
    english = [f"{one} and {other.lower()}" for one in COMMENTS["en"] for other in COMMENTS["en"]]
    assert detect_languages(COMMENTS["zh"] + english) == ("en", "zh")


@pytest.mark.parametrize(
    ("main", "other"), [("en", "es"), ("es", "en"), ("de", "en"), ("en", "de"), ("fr", "nl")]
)
def test_a_second_language_is_found_in_terse_answers(main, other):
    assert detect_languages(terse(main, 30) + terse(other, 15)) == (main, other)
    assert detect_languages(sentences(main) + terse(other, 15)) == (main, other)


def test_the_main_language_has_the_most_texts_not_the_longest():
    assert detect_languages(terse("en", 40) + sentences("de")[:10]) == ("en", "de")


@pytest.mark.parametrize("language", TERSE)
def test_terse_answers_in_one_language_add_no_other(language):
    assert detect_languages(terse(language, 30)) == (language,)


def test_a_handful_of_terse_foreign_answers_add_no_language():
    english = [f"{one}, {other}" for one in terse("en", 20) for other in terse("en", 10)]
    assert detect_languages(english + terse("es", 5)) == ("en",)


def test_one_stray_text_adds_no_language_even_if_repeated():
    assert detect_languages(COMMENTS["en"] + COMMENTS["de"][:1] * 50) == ("en",)


def test_a_few_answers_among_many_blanks_are_found():
    assert detect_languages([""] * 200_000 + COMMENTS["de"])[0] == "de"


def test_the_sample_is_always_the_same_and_spans_the_column():
    texts = [str(row) for row in range(10_000)]
    sample = sample_texts(texts, 100)
    assert sample == sample_texts(texts, 100)
    assert len(set(sample)) == 100
    assert min(map(int, sample)) < 1_000 and max(map(int, sample)) > 9_000


@pytest.mark.parametrize(
    ("corpus", "language"),
    [("stackoverflow", "en"), ("snippets", "en"), ("banking77", "en"), ("thucnews-zh", "zh")],
)
def test_real_corpora(shared, corpus, language):
    assert detect_languages(column(shared / "corpora" / f"{corpus}.csv", "text")) == (language,)
