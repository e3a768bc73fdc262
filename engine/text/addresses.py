"""Links, mentions and e-mail addresses: they point somewhere and say nothing."""

import regex

from pith.engine.text.scripts import SPACED_LETTER, UNSPACED

# In Chinese no space ends an address; the change of script does.
_PATH = rf"[^\s{UNSPACED}、。，；！）」』】]"
_NAME = rf"(?:{SPACED_LETTER}|[.+-])"
# "asp.net/c#" and "node.js/express" are no links, so a bare host needs one of these endings.
_ENDINGS = "com|org|gov|edu|info|io|co|ly|gl|be|me|tv|eu|uk|de|fr|es|it|nl|ch|at|br|ru|cn|jp"
_ADDRESS = regex.compile(
    rf"""
    (?:https?://|ftp://|(?<!{SPACED_LETTER})www\.){_PATH}+
    | (?<!{_NAME})(?:mailto:)?{_NAME}++@{_NAME}+\.{SPACED_LETTER}+
    | (?<!{_NAME})(?:[a-z0-9-]++\.){{1,5}}(?:{_ENDINGS})/{_PATH}*
    | (?<!{SPACED_LETTER})@(?:{SPACED_LETTER}+(?:[.@-]{SPACED_LETTER}+)*|[{UNSPACED}]\w*)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


def without_addresses(text: str) -> str:
    """The text with a space in place of each link, mention and e-mail address."""
    if "@" in text or "/" in text or "www." in text or "WWW." in text:
        return _ADDRESS.sub(" ", text)
    return text
