"""Find the words in scripts that are written without spaces. Dictionaries load on first use."""

import regex

from pith.engine.text.scripts import HAN, HIRAGANA, KATAKANA

_KANA = regex.compile(rf"[{HIRAGANA}\p{{Katakana}}]")
_ONLY_HAN = regex.compile(rf"[{HAN}]+")
_KATAKANA_RUN = regex.compile(rf"(\p{{Katakana}}[{KATAKANA}]*)")
# The first syllable of a verb's or an adjective's ending. None is also a particle.
_INFLECTIONS = frozenset("いうきくぎぐしすちつびぶみむりるえけげせべめれ")
_PARTICLE = "(?:[がはもをにでとのて]|しか|から|まで|でも|には|では|ても) "
# An adjective in the past, or with "too", as ICU leaves it: 悪 か っ た, 高 すぎる.
_CUT_ADJECTIVE = regex.compile(
    rf"(?<!\S)(?:{HAN} )?(?:(?!{_PARTICLE}){HIRAGANA}{{1,2}} ){{0,2}}"
    rf"(?:[なし]?か ?っ ?た|すぎ{HIRAGANA}*)(?!\S)"
)


def has_kana(text: str) -> bool:
    return _KANA.search(text) is not None


def segment(run: str, japanese: bool) -> list[str]:
    """The words in an unbroken run of Chinese, Japanese, Thai, Lao, Khmer or Burmese."""
    if japanese:
        return _japanese_words(run)
    return _chinese_words(run) if _ONLY_HAN.fullmatch(run) else _dictionary_words(run)


def _chinese_words(run: str) -> list[str]:
    # ICU reads Chinese too, but breaks up names and newer words that jieba keeps whole.
    import rjieba

    return list(rjieba.cut(run))


def _japanese_words(run: str) -> list[str]:
    """Loanwords in katakana stay whole, since ICU cuts those it does not know into syllables."""
    words: list[str] = []
    for index, part in enumerate(_KATAKANA_RUN.split(run)):
        words += [part] if index % 2 else _with_inflections(_dictionary_words(part))
    return words


def _with_inflections(pieces: list[str]) -> list[str]:
    """ICU cuts 遅く into 遅 and く; give a lone kanji its ending back."""
    words: list[str] = []
    spaced = _CUT_ADJECTIVE.sub(lambda cut: cut[0].replace(" ", ""), " ".join(pieces))
    for piece in spaced.split():
        after_lone_kanji = words and len(words[-1]) == 1 and _ONLY_HAN.match(words[-1])
        if after_lone_kanji and piece in _INFLECTIONS:
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _dictionary_words(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker

    # ICU chooses its dictionary by script, whatever the locale.
    return list(WordBreaker(run, "en")) if run else []
