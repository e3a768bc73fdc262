"""The codes that programs write where there is no answer. They were listed by a language model."""

import re
from collections.abc import Iterable

# Taken as missing in any run, since the next wave may have what the first did not.
USUAL = (
    *(
        "-9",
        "-77",
        "-88",
        "-97",
        "-98",
        "-99",
        "-999",
        "-9999",
        "#N/A",
        "#NAME?",
        "#NULL!",
        "#REF!",
    ),
    *("#VALUE!", "#DIV/0!", "#ERROR!", "[deleted]", "[removed]", "(blank)", "undefined", "UNK"),
)
LONGEST = 60
_WORDS = (
    "blank|empty|missing|deleted|removed|redacted|null|none|nil|n/?a|nan|nat|void|unknown|unset"
    "|skipped"
    "|refused|invalid|masked|leer|gelöscht|fehlend|vide|supprimé|vacío|en blanco|vuoto|vazio|leeg"
)
_PHRASES = (
    "(?:not|never) (?:set|answered|asked|provided|given|specified|stated|recorded|collected|shown"
    "|displayed|reached|entered|ascertained)|did(?: not|n't) (?:answer|respond)|unanswered"
    "|undefined"
    "|no (?:data|value|text|entry|reply|content)|missing (?:data|value)|(?:system|user)[ -]missing"
    "|sysmis"
    "|(?:respondent skipped this question|question (?:skipped|not (?:shown|asked|answered)))"
    "|no (?:comments?|description|answer|response|feedback|reason|review|details|text) (?:was )?"
    "(?:provided|given|entered|left|available)|object object|no (?:negative|positive)"
    "|(?:comment|message|review|post) (?:deleted|removed)(?: by \\w+)?|removed by \\w+"
    "|nicht (?:beantwortet|angegeben)|sans réponse|non renseigné|sin (?:respuesta|datos)"
)
_NUMBER = r"(?:-\d{1,4}|9+[5-9]|9{2,}0|8{2,}|7{2,}|6{3,})(?:[.,]0+)?"
_CODE = re.compile(
    rf"{_NUMBER}|(?:-\d{{1,4}}|9+[6-9])(?:\.|:| =| -|=)? ?(?:{_WORDS}|{_PHRASES}|refus\w+"
    rf"|don.?t know"
    r"|inapplicable|not applicable|no answer|dk|rf)"
    rf"|[\[(<{{#*_-]+ ?(?:{_WORDS}|{_PHRASES}|no (?:answer|response|comment"
    rf"|subject)) ?[\])>}}#*_-]+"
    rf"|(?:{_PHRASES})\.?|#[¡¿]?[A-ZÀ-Я/0-9_]{{2,12}}[!?]|#(?:N/[AD]|NV|Н/Д)|Err:5\d\d|#{{3,}}|\\N"
    rf"|NaT"
    # HL7's flavours of null, and words that are a code only where a program has shouted them.
    r"|(?-i:UNK|NASK|ASKU|NAVU|NAV|MSK|NI|INV|BLANK|EMPTY|MISSING|REFUSED|SKIPPED|DELETED"
    r"|REDACTED)",
    re.IGNORECASE,
)
_HASHTAG = re.compile(r"#.*[a-z].*[!?]")


def is_missing_code(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) <= LONGEST and bool(_CODE.fullmatch(cell)) and not _HASHTAG.fullmatch(cell)


def missing_codes(texts: Iterable[str]) -> tuple[str, ...]:
    """Those among some cleaned texts, and then the usual ones."""
    found = sorted({text.casefold(): text for text in texts if is_missing_code(text)}.values())
    known = {code.casefold() for code in found}
    return (*found, *(code for code in USUAL if code.casefold() not in known))
