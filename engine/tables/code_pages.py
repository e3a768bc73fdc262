"""Choosing among Windows and Mac code pages.

chardet does the statistics. With a few odd bytes in a file, as when a survey in English has one
curly apostrophe, it has none to go on; so readings that nobody would have typed are put last.
"""

import codecs
import re

# What spreadsheets write. Left to all that it knows, chardet picks rarities for short files.
_CODE_PAGES = (
    *("cp1252", "mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "gb18030", "cp949", "big5", "euc-jp", "cp850", "cp866", "koi8-r"),
    *("mac-cyrillic", "iso8859-2"),
)
_WESTERN = ("cp1252", "mac-roman")
_WESTERN_ALPHABETS = (
    *("äöüßé", "àâçéèêëîïôùûüœ", "áéíóúñüª", "áâãàçéêíóôõúª", "àèéìòù", "åäöé", "æøåé"),
    *("àçèéíïòóúü", "éèëïöüó"),
)

_ACCENTED = "À-ÖØ-öø-ſ"
_LATIN = f"A-Za-z{_ACCENTED}"
_OTHER_ALPHABETS = r"\u0370-\u06ff\u0e00-\u0e7f"
_IDEOGRAPHS = r"\u3040-\u9fff\uac00-\ud7ff"
_ODDITIES = (
    # Controls, box drawing, and signs that keyboards lack
    r"[\x80-\x9f\ufffd\ue000-\uf8ff\u2500-\u259f\uff61-\uff9f\ufb01\ufb02]",
    "[¤¦¨¯¸ƒˆˇ˘˙˚˛˜˝‡‰◊∂∏∫¬⁄]",
    # Signs inside a word, or on the wrong side of it
    f"(?<=[{_LATIN}])[¡-¬®-³µ¶¹-¿×÷‚„†•‹›“”™∞≤≥≠±√≈∑∆](?=[{_LATIN}])",
    f"(?<=[{_LATIN}0-9])[¡¿§¶‚„‘†‹]|(?<=[{_LATIN}])[£¥¹³¼½¾]|[³¹¼½¾†›™®©](?=[{_LATIN}])",
    # A capital inside a word; four accents in a row; two scripts in one word
    "(?<=[a-zß-ÿа-я])[À-ÞŒŠŽŸЀ-Я]|(?<=[A-Z])[À-Þ](?=[a-z])",
    f"[{_ACCENTED}](?=[{_ACCENTED}]{{3}})",
    f"[A-Za-z](?=[{_OTHER_ALPHABETS}])|[{_OTHER_ALPHABETS}](?=[A-Za-z])",
    f"(?<=[A-Za-z])[{_IDEOGRAPHS}](?![{_IDEOGRAPHS}])",
    f"(?<![{_IDEOGRAPHS}])[{_IDEOGRAPHS}](?=[a-z])",
    # Apostrophes, quotes, dashes and the euro of one Western code page, read in the other
    r"(?:\wn|\b[Cc]a)ít\b|\b(?:[Ii]t|[Tt]h(?:at|ere)|[Ww]hat|[Ll]et)ís\b",
    r"\b(?:I|[Ww]e|[Yy]ou|[Tt]hey)í(?:m|re|ve|ll|d)\b|\b[ìÒÔ]\w",
    r"(?<= )[ñóÐÑÄ](?= )|\b[Žž]\b|Û(?![A-Z])|Ê(?![A-Zt])",
)
_OTHER_SCRIPT = re.compile(f"[{_OTHER_ALPHABETS}{_IDEOGRAPHS}]{{2}}")


def likeliest_code_page(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES)
    ranked = [codecs.lookup(guess["encoding"]).name for guess in guesses if guess["encoding"]]
    readings = {name: sample.decode(name, "replace") for name in (*ranked, *_WESTERN)}
    oddities = {name: _oddities(text) for name, text in readings.items()}
    # Real text has some oddities of its own, such as a missing space.
    beyond_ascii = len(sample) - len(sample.decode("ascii", "ignore"))
    tolerated = min(oddities.values()) + beyond_ascii // 50
    plausible = [name for name in readings if oddities[name] <= tolerated]
    western = [name for name in _WESTERN if name in plausible and _is_western(readings[name])]
    if western and not _OTHER_SCRIPT.search(readings[plausible[0]]):
        return min(western, key=oddities.__getitem__)
    return plausible[0]


def _oddities(text: str) -> int:
    return sum(len(re.findall(pattern, text)) for pattern in _ODDITIES)


def _is_western(text: str) -> bool:
    """The accents are those of one language. Central European ones turn into a medley."""
    letters = set(re.findall(f"[{_ACCENTED}]", text.lower()))
    is_hungarian_or_polish = re.search(r"õ(?!e)|êk|jê", text)
    return not is_hungarian_or_polish and any(letters <= set(known) for known in _WESTERN_ALPHABETS)
