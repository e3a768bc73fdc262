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
    *("-1", "-66", "{empty}", "(skipped)", "Skipped", "Not answered", "Seen but not answered"),
    *("Seen but unanswered", "(Did not answer)", "Respondent skipped this question", "Not asked"),
)
LONGEST = 80
# These might be a complaint, so they count only in brackets, in capitals or beside a number.
_WORDS = (
    "blank|empty|missing|deleted|removed|redacted|null|none|nil|n/?a|nan|nat|void|unknown|unset"
    "|skipped|refused|invalid|masked|unavailable|not completed|media omitted|leer|gelöscht|fehlend"
    "|no (?:data|value|text|entry|reply|content|answer|response|comment|subject)|vide|supprimé"
    "|пусто|空|跳过|no label|vacío|en blanco|vuoto|vazio|leeg|(?:deleted|removed) by .*"
)
_PHRASES = (
    "not (?:set|answered|asked|provided|given|specified|stated|recorded|shown|displayed|entered"
    "|ascertained)|did(?: not|n't) answer|(?:seen but )?unanswered|undefined|missing (?:data|value)"
    "|(?:system|user)[ -]missing|sysmis|respondent skipped this question|object object|dk/(?:ref"
    "|na)"
    "|question (?:skipped|not (?:shown|asked|answered))|no (?:negative|positive)"
    "|(?:there are )?no (?:comments?|description|answer|response|feedback|reason|review|details"
    "|text)"
    " (?:was )?(?:provided|entered|left|available for this review)|no (?:comment|answer) given"
    "|(?:this|the) (?:guest|user|customer|reviewer) (?:did not|didn.t) (?:leave|write) a .*"
    "|(?:comment|message|review|post) (?:deleted|removed)(?: by \\w+)?"
    "|nicht (?:beantwortet|angegeben)|sans réponse|non renseigné|sin (?:respuesta|datos)"
    "|seen but not answered|not (?:reached|responded|completed or not displayed)|none given"
    "|(?:the )?(?:respondent |user )?(?:skipped|did not (?:answer|respond(?: to)?))"
    "(?: (?:this |the )?question)?|(?:logic(?:al)?|legitimate|valid) skip|skipped by logic"
    "|(?:n/?a|not applicable)[ (-]+(?:skipped|not asked|(?:question )?(?:hidden|not shown))\\)?"
    "|(?:field )?left blank|left empty|no selection|nothing entered"
    "|no response given|declined to answer|übersprungen|keine angabe|niet beantwoord"
    "|overgeslagen|omitid[oa]|no contesta|non risposto|não respondid[oa]|sem resposta|[未無]回答"
    "|(?:answer|response|question) (?:skipped|hidden|not (?:provided|given|displayed))|not filled"
    "|nicht (?:gestellt|angezeigt|ausgefüllt)|keine antwort gegeben|non répondu|sin (?:responder"
    "|contestar)|ej besvara[dt]|ikke besvar(?:t|et)|pominięt[eo]|пропущено|未填写|未作答|무응답"
)
_ERRORS = (
    "name|value|ref|div/0|null|num|error|spill|calc|wert|bezug|zahl|nom|valeur|nombre|valor|núm"
    "|nulo"
    "|nome|valore|rif|naam|waarde|verw|deel/0|nazwa|arg|adr|namn|värdefel|navn|имя|знач|ссылка"
    "|дел/0"
)
_LABELS = "refus\\w+|don.?t know|inapplicable|not applicable|dk|rf"
_CODE = re.compile(
    r"(?:-\d{1,4}|9+[5-9]|9{2,}0|8{2,}|7{2,}|6{3,})(?:[.,]0+)?"
    rf"|(?:-\d{{1,4}}|9+[6-9])(?:\.|:| =| -|=)? ?(?:{_WORDS}|{_PHRASES}|{_LABELS})"
    rf"|[\[(<{{#*_$-]+ ?(?:{_WORDS}|{_PHRASES}|-\d\d?) ?[\])>}}#*_$-]+|(?:{_PHRASES})\.?"
    r"|#(?:skipped|empty|blank|missing)|no[t_]*_(?:answer|response|asked|shown|seen|displayed)\w*"
    rf"|#[¡¿]?(?:{_ERRORS})[!?]|#(?:N/[ADB]|NV|Н/Д)|Err:5\d\d|#{{3,}}|\\N|NA_\w+_|\.[a-z]"
    # HL7's flavours of null come first.
    r"|(?-i:UNK|NASK|ASKU|NAVU|NAV|MSK|NI|INV|NaT|BLANK|EMPTY|MISSING|REFUSED|SKIPPED|DELETED"
    r"|NO DATA)",
    re.IGNORECASE,
)


def is_missing_code(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) <= LONGEST and bool(_CODE.fullmatch(cell))


def missing_codes(texts: Iterable[str]) -> tuple[str, ...]:
    """Those among some cleaned texts, and then the usual ones."""
    found = sorted({text.casefold(): text for text in texts if is_missing_code(text)}.values())
    known = {code.casefold() for code in found}
    return (*found, *(code for code in USUAL if code.casefold() not in known))
