"""The usual ways to write a date, as patterns for Arrow's regular expressions, in lower case."""

import unicodedata

_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february februar février febrero febbraio fevereiro februari lutego февраля",
    "march märz mrz mars marzo março maart mrt marca марта",
    "april avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "june juni juin junio giugno junho czerwca июня",
    "july juli juillet julio luglio julho lipca июля",
    "august août agosto augustus augusti sierpnia августа",
    "september septembre septiembre settembre setembro września сентября",
    "october oktober octobre octubre ottobre outubro października октября",
    "november novembre noviembre novembro listopada ноября",
    "december dezember décembre diciembre dicembre dezembro grudnia декабря",
)

# Hours east of UTC. IST and the like stand for several zones, and so stay unreadable.
ZONES = {
    **{"": 0, "z": 0, "utc": 0, "gmt": 0, "ut": 0, "wet": 0, "west": 1, "bst": 1},
    **{"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"akst": -9, "akdt": -8, "hst": -10, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9},
    **{"awst": 8, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}

_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|uhr)?"
)
_ZONE = r" ?(?P<zone>[a-z]{1,4})? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: utc| ?[(\[].*[)\]])?"
_TIME = rf"(?:(?:t|,? (?:at |um |à |- )?|[,:]){_CLOCK}{_ZONE}|z)?"
_LETTER = "[a-zà-žа-я]"  # the class of all letters takes a hundred times as long to compile
_WEEKDAY = rf"(?:{_LETTER}+(?:-feira)?\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAME = rf"(?P<name>{_LETTER}{{3,12}})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"

# Chinese, Japanese and Korean put the half of the day before the time, or after it.
HALVES = {"am": "上午|午前|오전", "pm": "下午|午後|오후"}

# Where `day` and `month` may be swapped, they are called `left` and `right`.
SPELLINGS = tuple(
    f"^{pattern}$"
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)\.?{_TIME}",
        rf"{_WEEKDAY}(?P<left>\d\d?)[-/.] ?(?P<right>\d\d?)[-/.] ?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?{_YEAR}(?: ?[гr]\.)?{_TIME}",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ]{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} {_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]{_TIME}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
        rf"(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_ZONE})?",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
)


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))


def month_number(name: str) -> int:
    """1 to 12 for a month's name or its start; 0 for any other word."""
    start = _unaccented(name)
    found = [
        number
        for number, names in enumerate(_MONTHS, start=1)
        if any(full.startswith(start) for full in _unaccented(names).split())
    ]
    return found[0] if len(found) == 1 and len(start) >= 3 else 0
