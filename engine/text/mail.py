"""What a mail program and good manners put around a message: quoted replies, greetings, signatures.

The phrases were listed by a language model. Stored runs clean by these rules: a change needs a new
switch in `Preprocessing`.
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
    "sent|date|gesendet|datum|envoyé|enviad[oa](?: e[lm])?|fecha|inviato|data|verzonden|发送时间"
)
_TO = "to|cc|bcc|an|à|para|a|aan|till|收件人|importance"
_SUBJECT = "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|主题"
_ADDRESSEES = (
    "team|support|all|there|everyone|folks|guys|sirs?|madam|or|and|customer|service|und|zusammen"
    "|geehrte"
    "|et|heer|mevrouw"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_DATED = r"(?=[^\n]{0,120}(?:\d:\d\d|\d{4}))"
# The line above a quotation, which may have been folded in two.
_ATTRIBUTION = re.compile(
    rf"^{_DATED}(?:[^\n]{{5,200}}?|(?:on|am|le|el|il|em|op) [^\n]{{5,200}}\n[^\n]{{0,80}}?)"
    rf"(?:{_WROTE})[^\n:]{{0,100}}[:：][ \t]*$",
    _FLAGS,
)
_FORWARD = re.compile(
    r"(?<!-)-{2,40} ?(?:forwarded|weitergeleitete|message transféré"
    r"|mensaje reenviado)[^\n-]{0,30}-{2,}"
    r"|^begin forwarded message:",
    _FLAGS,
)
# The last two may stand in a cell that has lost its line breaks.
_EARLIER_MESSAGE = re.compile(
    r"(?<!-)-{2,40} ?(?:original|ursprüngliche|message|mensaje|messaggio|mensagem|oorspronkelijk)"
    r"[^\n-]{0,30}-{2,}|#{1,2}- ?please (?:type|write|do not)"
    rf"|(?:^_{{10,}}\s*)?(?:^|(?<=[.!?] ))(?:{_FROM}) ?[:：][^\n]{{1,200}}?\s"
    rf"(?:(?:{_TO}) ?[:：][^\n]{{1,200}}\s)?(?:{_SENT}) ?[:：](?s:.{{0,400}}?)\s(?:{_TO}"
    rf"|{_SUBJECT}) ?[:：]"
    rf"|(?<=[.!?] )(?-i:On|Am|Le|El|Il|Em|Op) {_DATED}[^\n]{{5,200}}?(?:{_WROTE})[^\n:]{{0,100}}:",
    _FLAGS,
)
_ENVELOPE = re.compile(
    rf"^(?:{_FROM}|{_SENT}|{_TO}) ?[:：].*\n|^(?:{_SUBJECT}) ?[:：] *(?:(?:re|fwd?|aw|wg): *)*",
    _FLAGS,
)
_STAMPS = re.compile(  # of ticket systems: who wrote a comment and when, and their references
    r"^\d{4}-\d\d-\d\d [\d:]{5,8} - [^\n]{3,60} \([\w ]{5,30}\)$"
    r"|^-{20,}\s+[^\n]{3,60}\d{4},? \d\d?:\d\d.{0,8}$"
    r"|\bref:(?:MSG\d+|_\w+\._\w+:ref)|\[cid:[^\]\s]{1,100}\]",
    _FLAGS,
)
_QUOTED = re.compile(r"^>(?! ?\d).*\n?", re.MULTILINE)  # "> 4 hours" is a comparison
_GREETING = re.compile(
    rf"\A(?:{_GREETINGS})\b(?: (?:(?-i:[^\W\da-zà-ÿ])[^\s,!]*|{_ADDRESSEES})){{0,5}}(?:[,:，]\s*\n"
    rf"|[ \t]*\n\s*\n)"
    r"|\A(?:hi|hello|hey|hallo|hola)!\s*\n",
    _FLAGS,
)
_CLOSING = re.compile(
    rf"(?:{_FORMULAS}|{_CLOSINGS})[ ,.!，]*|(?:{_FORMULAS}),? (?-i:[A-Z]\S* ?){{1,4}}|--", _FLAGS
)
_RUN_ON_CLOSING = re.compile(
    rf"(?<=[.!?]) +(?=(?-i:[^\W\da-z]))(?:{_FORMULAS})(?:,.*|(?: (?-i:[A-Z])\S*){{0,4}}$)", _FLAGS
)
_CONTACT = re.compile(r"(?:\+\d|\b0|\(\d|\b\d{3}[-.])[\d ()/.-]{7,20}\d|\w@\w|www\.\w")
_PLAIN_WORD = re.compile(r"(?<!\S)[a-zà-ÿ]{2,}[,.!?]?(?!\S)")
MOST_SIGNATURE_LINES, MOST_PLAIN_WORDS = 20, 2  # the latter in a line, as in "Head of the Office"


def without_mail(text: str) -> str:
    """The writer's own words, and those of a message that is only passed on."""
    body = _STAMPS.sub("", text).strip()
    first = _EARLIER_MESSAGE.search(body)
    passed_on = _FORWARD.search(body) or (first and not first.start() and first)
    if passed_on and (not first or passed_on.start() <= first.start()):
        envelope, gap, rest = (
            _FORWARD.sub("", body[passed_on.start() :], 1).strip().partition("\n\n")
        )
        body = body[: passed_on.start()] + _ENVELOPE.sub("", envelope + gap) + rest
    body = _without_quotes(body).strip() or re.sub(r"(?m)^[> ]+", "", body)
    return _without_signature(_GREETING.sub("", body).strip()).strip()


def _without_quotes(text: str) -> str:
    if found := _EARLIER_MESSAGE.search(text):
        text = text[: found.start()]
    if found := _ATTRIBUTION.search(text):
        rest = text[found.end() :].lstrip()
        # Where the quoted lines are marked, a reply may stand below them.
        text = text[: found.start()] + rest * rest.startswith(">")
    return _QUOTED.sub("", text) if "\n" in text else text


def _without_signature(text: str) -> str:
    lines = _RUN_ON_CLOSING.sub("\nregards", text).strip().split("\n")
    for place, line in enumerate(lines):
        follows_gap = place > 1 and not lines[place - 1].strip()
        is_closing = place > 0 and _CLOSING.fullmatch(line.strip())
        if not (is_closing or follows_gap):
            continue
        below = lines[place + bool(is_closing) : place + MOST_SIGNATURE_LINES]
        block = list(takewhile(_may_sign, below))
        signed = list(filter(str.strip, block))
        if is_closing or (
            len(signed) > 1 and _is_name(signed[0]) and _CONTACT.search(" ".join(signed))
        ):
            return "\n".join([*lines[:place], *lines[place + bool(is_closing) + len(block) :]])
    return "\n".join(lines)


def _may_sign(line: str) -> bool:
    """A name, a title or an address, but no sentence: that may be a postscript."""
    plain = len(_PLAIN_WORD.findall(line))
    is_sentence = line.rstrip().endswith(("?", "？", "。", "!")) or (
        plain > 0 and line.endswith(".")
    )
    return plain <= MOST_PLAIN_WORDS and not is_sentence


def _is_name(line: str) -> bool:
    return 2 <= len(line.split()) <= 4 and line.istitle() and not any(map(str.isdigit, line))
