"""The points of a rating scale where they are worded, and whether some labels are a scale at all.

The words for a scale's ends were listed by a language model.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from pith.engine.tables.values import has_word_spaces
from pith.engine.text.missing import is_missing_code
from pith.engine.text.non_answers import declines

MOST_POINTS = 24
LONGEST_LABEL = 120
USUAL_ENDS, USUAL_POINTS = (0, 1, 5, 7, 10), (4, 5, 6, 7, 10, 11)

_WORDS = r"\D*[^\W\d]{2}\D*"
_NUMBER = r"(?P<number>[-+]?\d\d?)"
# The number is plainly apart from its words: "5 - Good", "(1) Poor", "Very likely (10)", "4/5".
_PARTED = tuple(
    re.compile(pattern)
    for pattern in (
        rf"[(\[]?{_NUMBER}(?:\s*[-–—=:\n]|[.)\]]|\s*\()\s*(?P<words>{_WORDS})",
        rf"(?P<words>{_WORDS}?)\s*(?:\s[-–—]\s|[=:\n(\[])\s*{_NUMBER}[)\]]?",
        rf"(?i){_NUMBER}(?:[.,]0)?"
        r"(?P<words> ?(?:/ ?|out of |von |sur |de |su |van )(?:5|7|10)\b\D*)",
        rf"(?i){_NUMBER} ?(?P<words>stars?|sterne?|étoiles?|estrellas?|stelle|sterren|[★⭐]\W*)",
        rf"(?i){_NUMBER} ?(?P<words>[分点點星점]|points?|punkte?|puntos?|punti|pontos?|punten)",
        rf"{_NUMBER} ?(?P<words>[\u2600-\u27bf\U0001f300-\U0001faff]\W*)",
    )
)
# Among bare numbers, less will do: "0 Not at all", "Extremely likely10".
_JOINED = (
    re.compile(rf"{_NUMBER}\s*(?P<words>{_WORDS})"),
    re.compile(rf"(?P<words>{_WORDS}?)\s*(?P<number>(?:(?<= )-)?\d\d?)"),
)
_LOW = re.compile(
    r"\b(?:not|no|never|none|rarely|seldom|poor(?:ly)?|bad(?:ly)?|terrible|awful|worst|worse|weak"
    r"|low(?:est)?|least|little|hard|difficult|slow|negative|dislike|hate|detractors?|oppose"
    r"|dis(?:agree|satisfied)|un(?:likely|satisf\w+|happy|important|acceptable|helpful|clear)"
    r"|nicht|nie|schlecht|mangelhaft|ungenügend|niedrig|schwer|unzufrieden|unwahrscheinlich"
    r"|pas|jamais|mauvaise?|faible|difficile|insatisf\w+|improbable|désaccord"
    r"|nada|nunca|mal[oa]?|baj[oa]|difícil|desacuerdo|ruim|péssim[oa]|discordo"
    r"|non|mai|niente|pessim[oa]|scars[oa]|insoddisfatt[oa]|disaccordo"
    r"|niet|nooit|slecht|ontevreden|oneens|onwaarschijnlijk|não|nie|inte|ikke|ei|нет?)\b",
    re.IGNORECASE,
)
_HIGH = re.compile(
    r"\b(?:very|extremely|completely|totally|definitely|always|often|excellent|outstanding|good"
    r"|great|best|better|strong|high(?:est|ly)?|most|a lot|easy|fast|positive|like|love|support"
    r"|promoters?|agree|satisfied|likely|happy|important|helpful|delighted"
    r"|sehr|äußerst|voll|immer|gut|hoch|leicht|zufrieden|wahrscheinlich|ausgezeichnet"
    r"|très|tout à fait|toujours|bon(?:ne)?|facile|satisf\w+|probable|accord"
    r"|muy|totalmente|siempre|excelente|buen[oa]|fácil|acuerdo|muito|sempre|ótim[oa]|concordo"
    r"|molto|ottim[oa]|soddisfatt[oa]|accordo|zeer|altijd|goed|tevreden|eens|waarschijnlijk)\b",
    re.IGNORECASE,
)
_LIKELY = re.compile("likely|recommend|wahrscheinlich|pro[bv][aá]|waarschijnlijk", re.IGNORECASE)
_FAILING_GRADE = re.compile("mangelhaft|ungenügend", re.IGNORECASE)  # at school, 1 is the best
# What was not done. "Would not use" and "Not relevant" are judgements, and so the ends of scales.
_NO_EXPERIENCE = re.compile(
    r"(?:not|n.t|never) (?:yet )?(?:used|tried|visited|experienced|heard)\b"
    r"|\b(?:did|do|does) ?n.t (?:use|try|visit|experience)\b"
    r"|no (?:experience|opinion|basis)|ni(?:e|cht) (?:genutzt|benutzt|beurteil)|keine erfahrung"
    r"|(?:pas|jamais|non) (?:utilisé|concerné)|ne sait pas"
    r"|(?:no|nunca|non|mai|não) (?:lo )?(?:he )?(?:us|utilizz?)(?:o|é|ei|a[dt]o)\b"
    r"|n(?:iet|ooit) gebruikt",
    re.IGNORECASE,
)
_MIDDLE = re.compile(
    r"\b(?:fair(?:ly)?|average|neutral|neither|middl\w+|medium|moderate(?:ly)?|ok(?:ay)?|somewhat"
    r"|sometimes|slightly|mittel\w*|teils|eher|moyen\w*|plutôt|regular|medio|neutra?[aeo]l?)\b",
    re.IGNORECASE,
)


def with_worded_points(cells: Sequence[str], numbers: np.ndarray) -> np.ndarray:
    """For a column's distinct cells, of which the bare ones have their `numbers` already."""
    worded = {
        n: cell.strip()
        for n, cell in enumerate(cells)
        if np.isnan(numbers[n]) and 0 < len(cell.strip()) <= LONGEST_LABEL
    }
    bare = numbers[np.isfinite(numbers)]
    if len(worded) > MOST_POINTS or (np.abs(bare) > 100).any():
        return numbers
    points = {n: found for n, cell in worded.items() if (found := _point(cell, _JOINED + _PARTED))}
    patterns = _PARTED + _JOINED * (len(points) <= len(bare) or _are_graded(points.values()))
    points = {n: found for n in points if (found := _point(worded[n], patterns))}
    numbers = numbers.copy()
    for n, point in points.items():  # among numbers from 0 on, "Surely -10" has a dash
        is_dash = point.re in _JOINED and bare.min(initial=0) == 0
        numbers[n] = abs(float(point["number"])) if is_dash else float(point["number"])
    # "3 - Not sure" may be the middle of a scale; at an end, or beyond, it is no point of it.
    declined = _off_the_scale({n: point["words"] for n, point in points.items()}, numbers)
    others = np.delete(numbers, declined)
    low, high = np.nanmin(others, initial=np.inf), np.nanmax(others, initial=-np.inf)
    numbers[[n for n in declined if not low < numbers[n] < high]] = np.nan
    words = {n: cell for n, cell in worded.items() if n not in points and not gives_no_score(cell)}
    for n, number in _bare_words(words, bare).items():
        numbers[n] = np.nan if number in numbers else number
    return numbers


def _are_graded(points: Iterable[re.Match[str]]) -> bool:
    """Whether cells such as "1 Very poor" to "5 Very good" are a scale, and not "Store 1"."""
    said = {
        int(point["number"]): point["words"]
        for point in points
        if not gives_no_score(point["words"])
    }
    if len(set(said.values())) not in USUAL_POINTS or max(said) - min(said) >= len(said):
        return False
    low, high = said[min(said)], said[max(said)]
    return end_of(low) * end_of(high) < 0 or _share_a_word(low, high)


def gives_no_score(label: str) -> bool:
    """Whether a label is such as "Don't know", "Not asked" or "Did not use"."""
    return declines(label) or is_missing_code(label) or lacks_experience(label)


def lacks_experience(label: str) -> bool:
    return bool(_NO_EXPERIENCE.search(label))


def _off_the_scale(words: Mapping[int, str], numbers: np.ndarray) -> list[int]:
    """Those of the worded points that may give no score."""
    if not words:
        return []
    at, top = {numbers[n]: n for n in words}, np.nanmax(numbers)
    found = {n for n in words if gives_no_score(words[n])}
    if 1 in at and top > 1 and top in at and _share_a_word(words[at[1]], words[at[top]]):
        found.discard(at[1])  # "Not at all sure", opposite "Very sure"
    # In any language: words one beyond a usual end, where the scale has words at no other end,
    # or has its upper end worded already.
    if top in at and top - 1 in (5, 7, 10) and end_of(words[at[top]]) < 1:
        is_past_the_end = top - 1 in at and top - 2 in numbers and top - 2 not in at
        if is_past_the_end or (len(words) == 1 and 1 in numbers):
            found.add(at[top])
    return sorted(found)


def lost_ends(cells: Sequence[str], numbers: np.ndarray) -> list[str]:
    """Of a column's distinct cells: two words that stand where a scale lacks both its ends."""
    points = np.unique(numbers[np.isfinite(numbers)])
    unread = (cell.strip() for cell, n in zip(cells, numbers, strict=True) if np.isnan(n))
    words = [cell for cell in unread if cell and not gives_no_score(cell)]
    is_open = len(points) >= 3 and points[0] in (1, 2) and points[-1] in (4, 6, 9)
    return words if is_open and len(words) == 2 and np.isin(points, range(10)).all() else []


def _bare_words(words: Mapping[int, str], bare: np.ndarray) -> dict[int, int]:
    """Of a scale that has words in place of some numbers: "Not at all likely", 1 to 9, "Very"."""
    bare = bare[np.isin(bare, range(11))]
    if len(bare) < 2:
        return {}
    top = 10 if bare.max() > 6 else 7 if bare.max() > 4 else 5
    found = {side: [n for n in words if end_of(words[n]) == side] for side in (-1, 1)}
    found[0] = [n for n in words if not end_of(words[n]) and _MIDDLE.search(words[n])]
    rest = [n for n in words if not any(n in one for one in found.values())]
    if len(words) == 2 and len(rest) == 1 and not found[0] and bare.max() == top - 1:
        found[1 if found[-1] else -1] = rest  # where one end is known, the other word is the other
    if top in bare and not found[1]:  # a scale has words at both its ends, or at neither
        found[-1] = []
    is_likelihood = any(_LIKELY.search(words[n]) for n in (*found[-1], *found[1]))
    bottom = 0 if top == 10 and (bare.min() <= 1 or is_likelihood) else 1
    places = {-1: bottom, 0: (bottom + top) // 2, 1: top}
    if any(_FAILING_GRADE.search(words[n]) for n in found[-1]):
        places |= {-1: 6 if bare.max() == 5 else top, 1: 1}
    found[0] *= (bottom + top) % 2 == 0  # or the scale has no middle
    return {one[0]: places[side] for side, one in found.items() if len(one) == 1}


def labelled_points(codes: Mapping[str, float], bare: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of each value label of an SPSS file, and of its `bare` values, which have none.

    That is its code, unless the labels have numbers of their own: some programs code a scale of
    0 to 10 from 1 to 11. NaN for a label that is no point of the scale.
    """
    values = np.array(list(codes.values()))
    said = np.array([_said(label.removesuffix(f" ({code:g})")) for label, code in codes.items()])
    declined, has_number = np.array(list(map(gives_no_score, codes))), np.isfinite(said)
    is_numbered = 2 * has_number.sum() > (~declined).sum()
    if is_numbered:
        rise = np.diff(said[has_number]) @ np.diff(values[has_number])
        sign = -1 if rise < 0 else 1
        offset = np.median((said - sign * values)[has_number])
        values, bare = np.where(has_number, said, sign * values + offset), sign * bare + offset
    sure = has_number if is_numbered else ~declined
    known = np.hstack([values[sure], bare[np.isfinite(bare)]])
    low, high = known.min(initial=np.inf), known.max(initial=-np.inf)
    # "Not sure" may be the middle of a scale; at an end, or beyond, it is no point of it.
    kept = sure | ((values > low) & (values < high))
    if is_numbered:  # numbered points between two worded ends
        is_end = ~declined & np.isin(values, (low - 1, high + 1))
        kept |= is_end & (np.isin(values, USUAL_ENDS) | (is_end.sum() == 2))
    return np.where(kept, values, np.nan), bare


def is_scale(points: Mapping[str, float]) -> bool:
    """Whether some cells, each with its number, have an order. Brands and regions have none."""
    ordered = sorted(points, key=points.__getitem__)
    numbered = [cell for cell in ordered if not re.search(r"[^\W\d]{2}", cell)]
    if not ordered:
        return False
    if 2 * len(numbered) >= len(ordered) or {*points.values()} == {0, 1}:
        return True
    wordings = {re.sub(r"[\W\d]|s$|e$", "", cell.casefold()) for cell in ordered}
    if len(wordings) == 1:  # as in "4 stars"
        return True
    ends = list(map(end_of, ordered))
    graded = sum(bool(end or _MIDDLE.search(cell)) for end, cell in zip(ends, ordered, strict=True))
    if ends[0] * ends[-1] < 0 or 3 * graded >= 2 * len(ends) > 4:
        return True
    # In any language, a scale's ends mirror each other: "Very cheap" and "Very dear".
    return len(ordered) in USUAL_POINTS and _share_a_word(ordered[0], ordered[-1])


def _share_a_word(*labels: str) -> bool:
    one, other = (re.sub(r"[\W\d]", "", label[:LONGEST_LABEL].casefold()) for label in labels)
    shared = SequenceMatcher(None, one, other).find_longest_match().size
    return shared >= (4 if has_word_spaces(one) else 2)


def end_of(label: str) -> int:
    """-1 for a label from the low end of a scale, 1 for one from the high end, and else 0."""
    return -1 if _LOW.search(label) else 1 if _HIGH.search(label) else 0


def _said(label: str) -> float:
    if re.fullmatch(r"[-+]?\d{1,3}", label):
        return float(label)
    point = len(label) <= LONGEST_LABEL and _point(label, _PARTED + _JOINED[:1])
    return float(point["number"]) if point and not gives_no_score(point["words"]) else np.nan


def _point(cell: str, patterns: Sequence[re.Pattern[str]]) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(cell) for pattern in patterns)), None)
