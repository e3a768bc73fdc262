"""What cleaning leaves out of a column, counted, so that nothing goes unsaid."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pith.engine.text.cleaning import span_finder
from pith.engine.text.mail import without_mail
from pith.engine.text.markup import readable
from pith.engine.text.preprocessing import Preprocessing

LISTED, LONGEST = 12, 70


@dataclass
class Omissions:
    """Each figure counts rows."""

    markup: int = 0
    mail: int = 0
    ignored: Counter[str] = field(default_factory=Counter)  # by pattern
    missing: Counter[str] = field(default_factory=Counter)  # by code

    @classmethod
    def of(cls, cells: Iterable[tuple[str, int]], preprocessing: Preprocessing) -> "Omissions":
        """From each distinct cell, with its number of rows."""
        found, plain = cls(), replace(preprocessing, markup=False, mail=False, ignore=())
        for cell, rows in cells:
            if preprocessing.markup and (text := readable(cell)) != cell:
                found.markup, cell = found.markup + rows, text
            text = plain.clean(cell)
            if preprocessing.mail and (message := without_mail(text)) != text:
                found.mail, text = found.mail + rows, message
            for pattern in preprocessing.ignore:
                text, times = span_finder(pattern).subn(" ", text)
                found.ignored[pattern] += rows * bool(times)
            if preprocessing.is_missing(text := text.strip()):
                found.missing[text] += rows
        return found

    @property
    def notes(self) -> list[str]:
        mail = [f"quoted replies, greetings and signatures ({_rows(self.mail)})"] * bool(self.mail)
        left_out, codes = "; ".join([*mail, *_listed(+self.ignored)]), _listed(self.missing)
        notes = (
            self.markup and f"Markup was taken out of {_rows(self.markup)}; exports keep it.",
            left_out and f"Left out as boilerplate: {left_out}.",
            codes and f"Taken as missing, and so in no base: {', '.join(codes)}.",
        )
        return [note for note in notes if note and isinstance(note, str)]


def _listed(counts: Counter[str]) -> list[str]:
    def short(text: str) -> str:
        return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"

    named = [f"“{short(text)}” ({_rows(rows)})" for text, rows in counts.most_common(LISTED)]
    return named + [f"and {len(counts) - LISTED:,} more"] * (len(counts) > LISTED)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
