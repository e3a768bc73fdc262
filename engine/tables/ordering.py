"""The order in which a column's values are shown: a scale's, from low to high, or the alphabet's.

Each reading gives a value a place, or None. The one that tells the most values apart wins. The
words were listed by a language model, and are matched in lower case without accents.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import inf, isfinite, isnan
from statistics import geometric_mean

import numpy as np
import pyarrow as pa

from pith.engine.tables.numbers import parse_numbers, without_missing_codes
from pith.engine.tables.scales import LONGEST_LABEL, end_of, gives_no_score, lacks_experience
from pith.engine.tables.values import MONTHS
from pith.engine.text.non_answers import declines

MOST_WORDED = 200  # more values than this are no scale of words
Place = tuple[float, ...] | None


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:LONGEST_LABEL].casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _words(listed: str) -> re.Pattern[str]:
    """Apart by spaces. `_` joins a phrase, and `*` is any ending."""
    pattern = "|".join(_folded(word) for word in listed.split())
    pattern = pattern.replace("_", "[ -]").replace("*", r"\w*")
    return re.compile(rf"(?<![^\W\d])(?:{pattern})(?![^\W\d])")


def _valued(listed: Mapping[float, str]) -> dict[float, re.Pattern[str]]:
    return {value: _words(words) for value, words in listed.items()}


def _ladder(*rungs: str) -> dict[float, re.Pattern[str]]:
    return _valued(dict(enumerate(rungs)))


_OTHER = _words(
    r"^(?:all_|any_|some_)?others?(?=$|\s?[^\w\s]|_please|_specify) ^something_else ^sonstig*"
    r" ^(?:andere?s?|autres?|otr[oa]s?|altr[oaie]|outr[oa]s?|overige?)(?=$|\s?[^\w\s])"
    " ^prefer_to_self_describe"
)
_NONE_OF = _words("^none_of_th* ^aucune?_de_ce* ^keine?s?_davon ^ningun[oa]_de ^geen_van")
_REFUSED = _words(
    "prefer*_not rather_not refus* declin* keine_angabe lieber_nicht prefere_ne_pas prefiero_no"
    " preferisco_non prefiro_nao liever_niet wil_(?:ik_)?niet_zeggen"
)
_UNKNOWN = _words("^unknown$ ^not_applicable ^n/a$ ^unsure$ ^unbekannt$ ^inconnue?$ ^onbekend$")
_NEVER = _words("never nie niemals jamais nunca mai nooit")
_NONE = _words(
    "none zero \\w+n't kein* aucun* ningun* nessun* nenhum* geen (?:just|only)_me first_time today"
)
_LESS = re.compile(
    "[<≤]|"
    + _words(
        "under less fewer below up_to before earlier younger at_most no_more unter weniger bis_zu"
        " ^bis vor junger seltener moins avant jusqu* menos menor* hasta antes meno sotto fino"
        " prima ^ate abaixo onder minder jonger ^tot"
    ).pattern
)
_MORE = re.compile(
    r"[>≥+]|"
    + _words(
        "over more above older after later longer greater plus uber mehr alter ab nach ofter"
        " haufiger apres mas mayor* despues oltre piu dopo mais acima boven meer ouder vaker"
    ).pattern
)
_DAYS = _valued(
    {
        1 / 1440: "min mins minut*",
        1 / 24: "hours? hrs? stunden? heures? horas? or[ae] uur uren",
        1: "days? tage?n? jours? dias? giorn[oi] dag dagen",
        7: "weeks? wochen? semaines? semanas? settiman[ae] weken",
        30.4: "months? monate?n? mois mes meses mes[ei] maand maanden",
        91: "quarters? quartal trimestr[ei] kwartaal",
        365: "years? yrs? jahre?n? ans? annees? anos? ann[oi] jaar jaren",
    }
)
_EVERY = _valued(
    {
        1 / 24: "hourly stundlich",
        1: "daily everyday taglich quotidi* diari* giornalier* dagelijks",
        7: "weekly wochentlich hebdo* semanal* settimanal* wekelijks",
        14: "fortnight* biweekly quincenal* quinzenal*",
        30.4: "monthly monatlich mensu[ae]l* mensil* mensal* maandelijks",
        91: "quarterly vierteljahrlich trimestr(?:al|iel)*",
        365: "yearly annual* jahrlich annuel* anual* jaarlijks",
    }
)
_COUNTS = _valued(
    {
        0.5: "half halbe?[sn]? demi medi[oa] mezz[oa] meio",
        1: "one once ein einmal eine[mnrs]? une? un[oa] uma? een eenmaal",
        2: "two twice couple zwei zweimal deux dos due dois duas twee",
        3: "three drei dreimal trois tres tre drie few paar quelques algun[ao]s algumas qualche",
        4: "four vier quatre cuatro quattro quatro several multiple mehrmals mehrere plusieurs"
        " varias diverse piu_volte meerdere",
        5: "five funf cinq cinco cinque vijf",
        6: "six sechs seis zes",
        10: "ten zehn dix diez dieci tien",
    }
)
_TIMES = _words("once twice times? x \\w*mals? fois vez veces vezes volt[ae] keer \\w*maal per pro")
_EACH = _words("every each most jede[nrs]? alle chaque tous toutes cada tod[oa]s ogni tutti elke?")
_DAYS_OF = re.compile(rf"{_DAYS[1].pattern} ?(?:/|(?:a|per|pro|die|in der|par|por|a la|alla) )")
_ALMOST = _words("almost nearly hardly most fast presque casi quasi quase bijna")
_VERY = _words("very sehr tres muy molto muito zeer heel erg")
# In times a day, so that they find their place beside "Weekly".
_OFTEN = _valued(
    {
        0.001: "rare* seldom infrequent* hardly_ever less_(?:often|frequently) not_(?:very_)?often"
        " selten* moins_souvent rara* pocas_veces menos_frec* zelden minder_vaak",
        0.01: "occasional* once_in_a_while gelegentlich occasionnel* ocasional* af_en_toe",
        0.02: "sometimes some_of_the_time manchmal parfois quelquefois a_veces algunas_veces$"
        " a_volte qualche_volta$ talvolta as_vezes soms",
        0.05: "half_(?:of_)?the_time",
        0.1: "regular(?:ly|mente) regelmassig regulierement regolarmente regelmatig",
        0.3: "often frequent* oft haufig souvent frequemment a_menudo frecuen* spesso vaak",
        0.6: "usually most_of_the_time meistens normalmente di_solito meestal",
        500: "always constantly all_(?:of_)?the_time immer toujours siempre sempre altijd",
    }
)
_NUMBER = re.compile(r"(?:(?<![^\s(])-)?\d{1,15}(?:[.,' ]\d{3}(?!\d))*(?:[.,]\d{1,2}(?!\d))?")
_LARGE = _valued(
    {
        1e3: "k thousand tsd tausend mil mille mila duizend",
        1e6: "m mm mn mio mln mill?i[o]n* millon* milh* miljoen",
        1e9: "b bn billion* mrd milliard* miljard",
    }
)
_CLOCK = re.compile(r"(\d\d?)(?:[:.](\d\d))?(?: ?(?:-|–|to) ?[\d:.]+)? ?([ap])\.?m\b")
_LISTED = re.compile(r"\(?(\d\d?|[a-z])(?:[.):] | ?[-–=] ?(?=[^\W\d]{2}))")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|(?<=[-' ])\d\d$")
_PARTS_OF_A_YEAR = (
    _ladder(
        *(" ".join(f"^{name[:3]} ^{name[:4]} {name}" for name in month.split()) for month in MONTHS)
    ),
    _ladder(*(rf"[qth]{n}(?!\d) {n}q" for n in range(1, 5))),
    _ladder(
        "spring fruhling printemps primavera lente",
        "summer sommer ete verano estate verao zomer",
        "autumn fall herbst automne otono autunno outono herfst",
        "winter hiver invierno inverno",
    ),
)
_EXPERIENCE = _ladder(
    "none no_experience kein* aucune? ningun[oa] nessun[oa] nenhuma? geen",
    "beginn* novi[cz]* newbie anfanger* einsteiger* debutant* principiante iniciante",
    "basic* elementa* advanced_beginner grundkenntnisse base basis",
    "intermedia* intermedio competent mittel* moyen* medio gemiddeld",
    "advanced proficient experienced fortgeschritten* avance* confirme* avanza* avancad*"
    " gevorderd*",
    "expert* espert[oa] especialista profi fluent",
    "master native",
)
_LADDERS = (
    _ladder(
        "monday mon montag mo lundi lunes lunedi lun segunda seg maandag ma",
        "tuesday tues? dienstag di mardi martes martedi mar terca ter dinsdag",
        "wednesday wed mittwoch mi mercredi miercoles mercoledi mer mie quarta qua woensdag wo",
        "thursday thu thurs? donnerstag do jeudi jueves giovedi jeu jue gio quinta qui donderdag",
        "friday fri freitag fr vendredi viernes venerdi ven vie sexta sex vrijdag vr",
        "saturday sat samstag sonnabend sa samedi sabado sabato sam sab zaterdag za",
        "sunday sun sonntag so dimanche domingo domenica dim dom zondag zo",
    ),
    _EXPERIENCE,
    _ladder(
        "never_attended no_(?:formal|school*|qualif*|degree) less_than_high ohne_abschluss",
        "primary elementary some_high attended_school grundschule hauptschul* primai?r[ie]a?",
        "high_school secondary ged realschul* abitur baccalaureat secundaria bachillerato",
        "some_college attended_college vocational trade ausbildung",
        "associate* 2_year",
        "bachelor* undergraduate 4_year college_(?:degree|graduate) licen[cs]* laurea",
        "master* post_?graduate graduate_degree maestria mestrado",
        "doctora* ph.?d promotion dottorato doutorado",
    ),
    _ladder("intern trainee", "junior entry", "mid", "senior", "lead principal", "director", "vp"),
    _ladder(
        "micro xs tiny",
        "small s klein* petite? pequen[oa] piccol[oa]",
        "medium mid_?size* m mittel* moyen* median[oa] medi[oa] middel*",
        "large big l gross* grande? groot",
        "(?:very|extra)_large xl enterprise",
    ),
    _ladder("detra[ck]?t* kritiker", "passi[vf]* pasiv* neutr*", "promot*"),
    _ladder("bronze", "silver silber", "gold", "platin*", "diam[oa]n[dt]"),
    _ladder(
        "morning morgens? vormittags? matin manana mattina manha ochtend",
        "noon midday lunch* mittags? midi mediodia",
        "afternoon nachmittags? apres_midi tarde pomeriggio middag",
        "evening abends? soir* sera avond",
        "night nachts? nuit noche notte noite",
    ),
    _ladder("gen*_z", "millenn?ials? gen*_y", "gen*_x", "\\w*boomers?", "silent"),
    _ladder(
        "^(?:yes|ja|oui|si|sim)",
        "^(?:maybe|perhaps|partly|vielleicht|peut_etre|quizas?|tal_?vez|forse|misschien)",
        "^(?:no|nein|non|nao|nee)",
    ),
)
_NEUTRAL = _words(
    "neither nor neutr* undecided average fair ok okay same no_change unchanged about_right"
    " just_right medium middl* mixed moderate$ adequate acceptable might may_or maybe indifferent*"
    " teils weder mittel* durchschnitt* befriedigend unentschieden gleich vielleicht ni moyen*"
    " passable regular normal igual medi[oa] ne nem noch gemiddeld redelijk$ sufficiente"
)
_NOT = _words("no not \\w+n't nicht kein* pas non nada niente nulla nao niet geen nein nee")
_BAD = _words(
    "disagree* dissatisf* below lower less fewer decreas* worse schlechter* pire peor peggio* pior"
    " lehne ablehn* desacord* desfavor* insoddisf* insuffi* onvoldoende laag bass[oa] baix[oa]"
    " niedrig* gering* matig mediocre ausreichend negativ*"
    " too_(?:short|few|small|little)"
)
_GOOD = _words(
    "above higher more increas* yes ja oui si sim zu besser mieux mejor meglio melhor alt[oa] hoog"
    " elevee? bien buon[oa] bo[ma] positiv* would will probably satisfactory voldoende too"
)
_BARELY = _words("not_(?:very|so|too|really) nicht_(?:sehr|so) pas_tres no_muy niet_(?:zo|erg)")
_FEW = _words("wenig weniger kaum (?<!un_)peu (?<!un_)poco (?<!um_)pouco weinig")
_DEGREES = _valued(
    {
        5: "extremely completely totally entirely absolutely definitely fully at_all excellent*"
        " outstanding terrible awful worst best great_deal ausserst extrem* voll vollig"
        " vollkommen uberhaupt gar ganz_und ausgezeichnet hervorragend ungenugend bestimmt"
        " tout_a_fait du_tout certainement total* completa* definitiva* excelente pesim[oa]"
        " pessim[oa] nada absolut* assolut* del_tutto per_n(?:iente|ulla) estrem* eccellente"
        " ottim[oa] otim[oa] helemaal volledig uiterst uitstekend",
        4: "very strongly highly much a_lot far great sehr stark viel mangelhaft tres fortement"
        " beaucoup muy mucho molto muito zeer heel erg veel",
        1: "slightly little a_bit etwas un_peu legerement ligeramente un_poco un_po leggermente"
        " um_pouco beetje",
        2: "somewhat below above tend* partly partially probably some eher teilweise plutot"
        " algo parcial* parzial* piuttosto enigszins eerder",
        2.3: "moderate(?:ly)? massig moderement moderada* moderata*",
        2.6: "fairly quite rather mostly ziemlich assez bastante abbastanza redelijk tamelijk",
    }
)
_OPPOSITE = re.compile(r"\b(?:un|in|im|ir|dis|des|on)(\w{4,})")


def in_order(values: Iterable[str], codes: Mapping[str, float] | None = None) -> list[str]:
    """By any SPSS `codes`. Sizes play no part, so that the next wave has the same order."""
    values = sorted(values, key=_alphabetical)
    filled, blank = [value for value in values if value], [value for value in values if not value]
    numbers = parse_numbers(pa.chunked_array([filled], pa.string())) if filled else np.empty(0)
    if len(filled) > MOST_WORDED:
        return [filled[n] for n in np.argsort(numbers, kind="stable")] + blank
    points = dict(zip(filled, without_missing_codes(numbers).tolist(), strict=True))
    read = dict(zip(filled, numbers.tolist(), strict=True))
    missing = {value for value in filled if isnan(points[value]) and not isnan(read[value])}
    last = {value: lateness(value) or 3 * (value in missing) for value in filled}
    places: dict[str, tuple[float, ...]]
    if codes and any(value in codes for value in filled):
        points = {value: codes.get(value, read[value]) for value in filled}
        places = {value: (point,) for value, point in points.items() if not isnan(point)}
    else:
        last |= {v: 0 for v in filled if last[v] == 2 and _is_an_end(v, filled)}
        places = _places([value for value in filled if not last[value]], points)
    # "Not sure" may be the middle of a numbered scale.
    scale = [point for value, point in points.items() if not last[value] and isfinite(point)]
    for value in filled:
        if last[value] == 2 and min(scale, default=inf) < points[value] < max(scale, default=-inf):
            last[value], places[value] = 0, (points[value],)
    return sorted(filled, key=lambda v: (last[v], v not in places, places.get(v, ()))) + blank


def lateness(value: str) -> float:
    """0 for a value proper; then come "Other", "Don't know", a refusal and the blank."""
    text = _folded(value)
    if not re.search(r"[^\W\d]", text):
        return 0 if value else 4
    if _REFUSED.search(text):
        return 3
    if _NONE_OF.search(text):
        return 1.5
    return 1 if _OTHER.search(text) else 2 * bool(_UNKNOWN.search(text) or gives_no_score(value))


def _is_an_end(value: str, values: Sequence[str]) -> bool:
    """Whether what reads as "Not applicable" is the low end of this scale: "I don't use it" among
    frequencies, or "Trifft nicht zu" beside "Trifft zu".
    """
    others = [_folded(other) for other in values if other != value]
    if lacks_experience(value) and not declines(value):
        counted = sum(bool(_frequency(text) or _rung(_EXPERIENCE, text)) for text in others)
        return 2 * counted > len(others)
    words = re.findall(r"\w{4,}", _folded(value))
    return any(
        2 * sum(word in text.split() for text in others) > max(len(others), 2) for word in words
    )


def _alphabetical(value: str) -> tuple[str, str]:
    """With "Store 2" before "Store 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(16), _folded(value)), value


def _places(values: Sequence[str], points: Mapping[str, float]) -> dict[str, tuple[float, ...]]:
    texts = list(map(_folded, values))
    readings: list[Callable[[str], Place]] = [
        _listed,
        *(partial(_in_year, parts) for parts in _PARTS_OF_A_YEAR),
        _frequency,
        _time_of_day,
        _amount,
        *(partial(_rung, ladder) for ladder in _LADDERS),
    ]
    found: list[list[Place]] = [
        [None if isnan(points[value]) else (points[value],) for value in values],
        *(list(map(reading, texts)) for reading in readings),
        [_grade(value, texts) for value in values],
    ]
    found = [places for places in found if 2 * places.count(None) <= len(values)]
    best = max(found, key=lambda places: len(set(places) - {None}), default=[])
    if len(set(best) - {None}) < 2:
        return {}
    each = zip(values, best, strict=True)
    return {value: known for value, place in each if (known := place or _end(value))}


def _end(value: str) -> Place:
    """Of a value without a number among those with one: "None", or "Extremely likely"."""
    side = -1 if _NONE.search(_folded(value)) else end_of(value)
    return (side * inf,) if side else None


def _first(text: str, valued: Mapping[float, re.Pattern[str]]) -> float | None:
    """The value of the earliest word, or of the longest phrase that starts there."""
    found = ((words.search(text), value) for value, words in valued.items())
    hits = [(match.start(), -match.end(), value) for match, value in found if match]
    return min(hits)[2] if hits else None


def _side(text: str) -> int:
    return -1 if _LESS.search(text) else 1 if _MORE.search(text) else 0


def _rung(ladder: Mapping[float, re.Pattern[str]], text: str) -> Place:
    return None if (rung := _first(text, ladder)) is None else (rung,)


def _listed(text: str) -> Place:
    """As in "b) Weekly" and "2. Under a year"."""
    if not (found := _LISTED.match(text)):
        return None
    return (int(found[1]) if found[1].isdigit() else ord(found[1]),)


def _in_year(parts: Mapping[float, re.Pattern[str]], text: str) -> Place:
    part, year = _first(text, parts), _YEAR.search(text)
    return None if part is None else (int(year[0]) if year else 0, part)


def _time_of_day(text: str) -> Place:
    if not (found := _CLOCK.search(text)):
        return None
    return int(found[1]) % 12 + 12 * (found[3] == "p"), int(found[2] or 0), _side(text)


def _number(written: str) -> float:
    plain = re.sub(r"[.,' ](?=\d{3})", "", written) if written[:2] != "0." else written
    return float(re.sub(r"[.,' ](?=.*[.,' ])", "", plain).replace(",", ".").replace(" ", "."))


def _amount(text: str) -> Place:
    """Where a range such as "$25-50k", "Under 18" or "6 months to 1 year" begins."""
    numbers, days = list(_NUMBER.finditer(text))[:2], _first(text, _DAYS)
    if not numbers:
        amount = _first(text, _COUNTS) or (days and 1)
        return (amount * (days or 1), _side(text)) if amount else None
    amounts = [_number(number[0]) for number in numbers]
    large = [
        next((size for size, words in _LARGE.items() if words.match(rest)), 1)
        for rest in (text[number.end() :].lstrip() for number in numbers)
    ]
    size = large[-1] if large[0] == 1 and amounts[0] < amounts[-1] else large[0]
    days = _first(text[numbers[0].end() :], _DAYS)
    side = 0 if len(numbers) > 1 else _side(text)
    return amounts[0] * size * (days or 1), side, amounts[-1] * large[-1]


def _frequency(text: str) -> Place:
    """In times a day."""
    periods = {days for days, words in _EVERY.items() if words.search(text)}
    days_of, each = _DAYS_OF.search(text), _EACH.search(text)
    if periods or days_of or each or _TIMES.search(text):
        rest = text[days_of.end() :] if days_of else text
        periods |= {days for days, words in _DAYS.items() if words.search(rest)}
    almost = bool(_ALMOST.search(text))
    if periods:
        times = _count(text[: each.start()] if each else text)
        apart = _count(text[each.end() :]) if each else 1
        return times / apart / geometric_mean(periods), -1 if almost else _side(text)
    if (rate := _first(text, _OFTEN)) is not None:
        return rate, -1 if almost else bool(_VERY.search(text)) * (1 if rate > 0.02 else -1)
    return (0, almost) if _NEVER.search(text) else None


def _count(text: str) -> float:
    number = _NUMBER.search(text)
    return (_number(number[0]) if number else _first(text, _COUNTS)) or 1 + ("other" in text)


def _grade(value: str, texts: Sequence[str]) -> Place:
    """On a scale such as of agreement: to which side it leans, times how strongly."""
    text = _folded(value)
    degree = _first(text, _DEGREES)
    others = {word for other in texts if other != text for word in re.findall(r"\w{4,}", other)}
    is_bad = _BAD.search(text) or others.intersection(_OPPOSITE.findall(text))
    if _NEUTRAL.search(text) and not re.search("above|below", text):
        return (0,)
    if _BARELY.search(text) or _FEW.search(text):
        return (-1.5,)
    if _NOT.search(text) or is_bad or (end_of(value) < 0 and "little" not in text):
        return (-(degree or 3),)
    is_good = degree or end_of(value) or _GOOD.search(text) or text in others
    return (degree or 3,) if is_good else None
