"""Character classes for the `regex` module, by the way a script is written."""

HAN = r"\p{Han}"
HIRAGANA = r"\p{Hiragana}"
KATAKANA = r"\p{Katakana}ー"
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Written without spaces between words.
UNSPACED = HAN + HIRAGANA + KATAKANA + SOUTHEAST_ASIAN
# A character of a word in any other script.
SPACED_LETTER = rf"[^\W{UNSPACED}]"
# One emoji, with its skin tone or its other half: a flag is two characters, a family up to seven.
# Flags are spelled out, because for each one \X would count all the flags before it.
EMOJI = (
    r"(?:\p{Regional_Indicator}{1,2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*"
    r"|(?=\p{Extended_Pictographic})(?![©®™‼⁉])\X)"
)
