"""What earlier releases stored, converted on opening, so that the rest of Pith knows one form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

# Those by which runs without thresholds of their own coded. They must never change.
_THRESHOLDS = {
    "least_chance": 0.1,
    "word_sway": 0.5,
    "shut_gate": 0.05,
    "shown_topics": 3,
    "least_weight": 0.02,
    "further_share": 1 / 3,
    "further_weight": 0.9,
}
_PASSAGE_RULES = {
    "long_tokens": 256,
    "passage_tokens": 64,
    "fewest_characters": 25,
    "most_characters": 50_000,
    "text_share": 0.3,
}
# What an edit means that was stored without one of these fields.
_EDIT = dict.fromkeys(("reaches_reviewed", "keeps_rules", "is_blind", "follows_question"), False)


@dataclass(frozen=True)
class CommaRules:
    """By which a run of Pith 0.1 finds further topics in the parts of a text."""

    part_fit: float = 0.5  # a part has less context than its text, so it must fit this well
    part_lead: float = 0.25  # to earn a further topic, it must fit that this much better
    plain_fit: float = 0.8  # below this fit it must also hold one of that topic's own words
    # A run on more texts embeds only the parts whose words lead by `promising_lead`.
    every_part_up_to: int = 2000
    promising_lead: float = 0.1
    key_words: Mapping[str, int] = field(default_factory=dict)  # with the ids of their topics


@dataclass(frozen=True)
class Legacy:
    """Marks a model that was trained before there was one scorer."""

    encoder_edition: Literal[1, 2] = 1  # the first cut a long text at the encoder's length
    comma_rules: CommaRules | None = None

    @classmethod
    def of(cls, stored: Mapping[str, Any] | None) -> "Legacy | None":
        if stored is None:
            return None
        rules = stored["comma_rules"]
        return cls(stored["encoder_edition"], None if rules is None else CommaRules(**rules))


def upgraded_info(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    if "legacy" in stored:
        return stored
    info = dict(stored)
    rules = {"key_words": info.pop("key_words", {}), **info.get("thresholds", {})}
    rules.pop("further_weight", None)
    has_rules = info.setdefault("reads", "parts") == "parts"
    edition = info.pop("encoder_edition", 1)
    return {
        **upgraded_recipe(info),
        "reads": "counts" if has_rules else info["reads"],
        "passage_rules": _PASSAGE_RULES,
        "legacy": {"encoder_edition": edition, "comma_rules": rules if has_rules else None},
    }


def upgraded_recipe(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    thresholds = stored.get("thresholds", {})
    if "pooling" in thresholds:
        return stored
    kept = {name: thresholds.get(name, usual) for name, usual in _THRESHOLDS.items()}
    if preprocessing := stored["preprocessing"] and dict(stored["preprocessing"]):
        is_second = preprocessing.pop("edition", 1) == 2
        preprocessing |= {"markup": is_second, "spellings": is_second}
    return {**stored, "thresholds": kept, "preprocessing": preprocessing}


def upgraded_arrays(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {"model." * (name == "word_owners") + name: array for name, array in stored.items()}


def upgraded_edit(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {**_EDIT, **{"net" if name == "theme" else name: stored[name] for name in stored}}
