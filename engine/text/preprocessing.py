"""How a run reads a cell: what it ignores, what counts as an answer, and which words it sees."""

import unicodedata
from dataclasses import dataclass

from pith.engine.text.stop_words import stop_words
from pith.engine.text.words import split_words


@dataclass(frozen=True)
class Preprocessing:
    """Stored with a run as JSON, so that new texts are read as its own were."""

    language: str = "en"
    extra_stop_words: tuple[str, ...] = ()

    def clean(self, cell: str) -> str:
        """The text that is coded. Empty for a blank cell."""
        return "\n".join(unicodedata.normalize("NFC", cell).strip().splitlines())

    def is_non_answer(self, text: str) -> bool:
        """Whether a cleaned text declines to answer."""
        return all(unicodedata.category(character)[0] in "PZC" for character in text)

    def words(self, text: str) -> list[str]:
        """Every word of a cleaned text, in order, stop words included."""
        return split_words(text)

    def stop_words(self) -> frozenset[str]:
        return stop_words(self.language) | {word.lower() for word in self.extra_stop_words}
