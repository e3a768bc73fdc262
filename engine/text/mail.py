"""What a mail program and good manners put around a message: quoted replies, greetings, signatures.

The phrases were listed by a language model. Stored runs clean by these rules: a change needs a new
`edition`.
"""

import re
from itertools import takewhile

_GREETINGS = (
    "hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern"
    "|hallo"
    "|guten (?:tag|morgen|abend)|sehr geehrte[rs]?|liebe[rs]?|moin|bonjour|bonsoir|madame|monsieur"
    "|cher|chère|hola|buen[oa]s (?:días|tardes|noches)|estimad[oa]s?|buongiorno|buonasera|salve"
    "|gentil[ei]|olá|bom dia|boa (?:tarde|noite)|prezad[oa]s?|beste|geachte|goede(?:morgen|middag"
    "|ndag)"
    "|hej|hei|dzień dobry|witam|здравствуйте|добрый день|merhaba|您好|你好"
)
# These end a message wherever they follow a sentence. The next ones must have a line of their own.
_FORMULAS = (
    "(?:(?:with )?(?:kind(?:est)?|best|warm(?:est)?|many thanks and|thanks (?:and|&)) )?regards"
    "|yours (?:sincerely|faithfully|truly)|best wishes|(?:mit )?(?:freundliche|beste|herzliche"
    "|viele"
    "|liebe|schöne)[nm]? gr(?:ü|ue|u)(?:ß|ss)(?:en?)?|(?:bien )?cordialement|(?:meilleures"
    "|sincères) "
    "salutations|atentamente|saludos cordiales|un (?:cordial )?saludo|(?:cordiali|distinti) saluti"
    "|atenciosamente|(?:com os melhores )?cumprimentos|(?:met )?vriendelijke groet(?:en)?"
    "|med v[äe]n+lig (?:hälsning|hilsen)|z poważaniem|с уважением|saygılarımla"
)
_CLOSINGS = (
    "sincerely|respectfully|best|all the best|cheers|br|rgds|(?:many )?thanks(?: again| in advance"
    "| a lot| so much)?|thank you(?: very much| in advance)?|mfg|vg|lg|gruß|gruss|grüße"
    "|(?:vielen )?danke?"
    "|merci(?: d.avance)?|salutations|saludos|(?:muchas )?gracias|grazie|saluti|obrigad[oa]"
    "|groet(?:en|jes)?"
    "|mvg|mvh|pozdrawiam|спасибо|谢谢"
)
_WROTE = (
    "wrote|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|napisał|napsal|писал|пишет"
    "|yazdı|写道"
)
_FROM = "from|von|de|da|van|från|fra|od|от|发件人"
_SENT = (
    "sent|date|to|gesendet|datum|an|envoyé|à|enviado(?: el)?|enviada em|fecha|para|inviato|data"
    "|verzonden|skickat|sendt|wysłano|отправлено|发送时间"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_DATED = r"(?=[^\n]{0,120}(?:\d:\d\d|\d{4}))"
# The line above a quotation, which may have been folded in two.
_ATTRIBUTION = re.compile(
    rf"^{_DATED}(?:[^\n]{{5,200}}?|(?:on|am|le|el|il|em|op) [^\n]{{5,200}}\n[^\n]{{0,80}}?)"
    rf"(?:{_WROTE})[^\n:]{{0,100}}[:：][ \t]*$",
    _FLAGS,
)
# The last two may stand in a cell that has lost its line breaks.
_EARLIER_MESSAGE = re.compile(
    r"-{2,} ?(?:original|forwarded|ursprüngliche|weitergeleitete|message|mensaje|messaggio|mensagem"
    r"|oorspronkelijk)[^\n-]{0,30}-{2,}|^begin forwarded message:|#{1,2}- ?please (?:type|write"
    r"|do not)"
    rf"|(?:^_{{10,}}\s*)?(?:^|(?<=[.!?] ))(?:{_FROM}) ?[:：][^\n]{{1,200}}?\s(?:{_SENT}) ?[:：]"
    rf"|(?<=[.!?] )(?-i:On|Am|Le|El|Il|Em|Op) {_DATED}[^\n]{{5,200}}?(?:{_WROTE})[^\n:]{{0,100}}:",
    _FLAGS,
)
_QUOTED = re.compile(r"^>.*\n?", re.MULTILINE)
_GREETING = re.compile(
    rf"\A(?:{_GREETINGS})\b(?: [^\s,!]+){{0,4}}(?:[,:!，]\s*\n|\s*\n\s*\n)", _FLAGS
)
_FORMULA = rf"(?:{_FORMULAS})\b(?! (?-i:[a-z]))"  # not "Regards to the driver"
_CLOSING = re.compile(rf"(?:{_FORMULAS}|{_CLOSINGS})[ ,.!，]*|{_FORMULA}.{{0,60}}", _FLAGS)
_RUN_ON_CLOSING = re.compile(rf"(?<=[.!?]) +(?=(?-i:[^\W\da-z])){_FORMULA}[^\n]*", _FLAGS)
_DELIMITER = re.compile(r"^-- ?$", re.MULTILINE)
_CONTACT = re.compile(r"\+?\d[\d ()/.-]{7,}\d|\w@\w|www\.\w")
_SENTENCE = re.compile(r"(?:\S+ ){3}\S*[a-zà-ÿ]{3}[.!?]$|[?？。]$")
MOST_SIGNATURE_LINES, MOST_SIGNATURE_WORDS = 20, 10  # and words in a line


def without_mail(text: str) -> str:
    """The writer's own words. A message that only forwards another keeps that one's."""
    own = _without_quotes(text).strip() or re.sub(r"(?m)^[> ]+", "", text)
    own = _without_signature(_GREETING.sub("", own).strip())
    return own.strip()


def _without_quotes(text: str) -> str:
    if found := _EARLIER_MESSAGE.search(text):
        text = text[: found.start()]
    if found := _ATTRIBUTION.search(text):
        rest = text[found.end() :].lstrip()
        # Where the quoted lines are marked, a reply may stand below them.
        text = text[: found.start()] + rest * rest.startswith(">")
    return _QUOTED.sub("", text) if "\n" in text else text


def _without_signature(text: str) -> str:
    if found := _DELIMITER.search(text, 1):
        text = text[: found.start()]
    lines = _RUN_ON_CLOSING.sub("\nregards", text).strip().split("\n")
    for place, line in enumerate(lines):
        follows_gap = place > 1 and not lines[place - 1].strip()
        is_closing = place > 0 and _CLOSING.fullmatch(line.strip())
        if not (is_closing or follows_gap):
            continue
        below = lines[place + bool(is_closing) : place + MOST_SIGNATURE_LINES]
        block = list(takewhile(_may_sign, below))
        signed = [own for own in block if own.strip()]
        if is_closing or (
            len(signed) > 1 and _is_name(signed[0]) and _CONTACT.search(" ".join(signed))
        ):
            return "\n".join([*lines[:place], *lines[place + bool(is_closing) + len(block) :]])
    return "\n".join(lines)


def _may_sign(line: str) -> bool:
    """A name, a title or an address, but no sentence: that may be a postscript."""
    is_short = len(line.split()) <= MOST_SIGNATURE_WORDS or bool(
        _CONTACT.search(line) and "|" in line
    )
    return is_short and not _SENTENCE.search(line.strip())


def _is_name(line: str) -> bool:
    return 2 <= len(line.split()) <= 4 and line.istitle() and not any(map(str.isdigit, line))
