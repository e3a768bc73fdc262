"""The shipped list of common reasons: names fit for a slide, each under a net of a field.

In reasons.csv, which a language model wrote and translated, a field stands above its nets,
and a net above its topics.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Reason(NamedTuple):
    name: str
    net: str
    field: str
    is_general: bool  # praise or blame that gives no reason


@cache
def common_reasons(language: str) -> tuple[Reason, ...]:
    """None for a language that the list lacks."""
    reasons, above = [], {"net": "", "field": ""}
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["kind"] in above:
                above[row["kind"]] = row.get(language, "")
            elif name := row.get(language):
                reasons.append(Reason(name, **above, is_general=row["kind"] == "general"))
    return tuple(reasons)


def listed_reasons(language: str) -> tuple[Reason, ...]:
    """In English for a language that the list lacks: the multilingual encoder reads both alike."""
    return common_reasons(language) or common_reasons("en")
