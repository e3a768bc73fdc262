"""Put a draft's topics under the nets of the common reasons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pith.engine.topics.candidates import Embed
from pith.engine.topics.reasons import Reason, common_reasons
from pith.engine.vectors import unit

NEAREST = 3  # of a net's reasons: by its name alone, a phone's "Reception" would be a hotel's
NAME_SHARE = 0.5  # of a topic's name, beside its answers
COMPANY = 0.7  # the weight of how well a net fits the whole file
LISTED = 0.05  # added for the net that lists a topic's very name
FEWEST = 3  # topics in a net; smaller ones of one field are joined under the field's name


def draft_nets(
    names: Sequence[str], centres: np.ndarray, sizes: np.ndarray, language: str, embed: Embed
) -> list[str]:
    """Each topic's net, or nothing for the only one of its field. None, if the list lacks the
    language.
    """
    if not (reasons := common_reasons(language)):
        return []
    topics = unit(NAME_SHARE * embed(names) + (1 - NAME_SHARE) * centres)
    cosines = topics @ embed([reason.name for reason in reasons]).T
    _, firsts, net_of = np.unique([r.net for r in reasons], return_index=True, return_inverse=True)
    fits = [np.sort(cosines[:, net_of == k])[:, -NEAREST:].mean(axis=1) for k in range(len(firsts))]
    fits = fits + COMPANY * np.average(fits, axis=1, weights=sizes + 1, keepdims=True)
    listed = {reason.name: net for reason, net in zip(reasons, net_of, strict=True)}
    fits += LISTED * (np.arange(len(firsts))[:, None] == [listed.get(name, -1) for name in names])
    nets = [""] * len(names)
    for name, under in _joined([reasons[first] for first in firsts[np.argmax(fits, axis=0)]]):
        for topic in under:
            nets[topic] = name
    return nets


def _joined(places: Sequence[Reason]) -> Iterator[tuple[str, list[int]]]:
    """Nets of several topics, from a reason in each topic's own net."""
    fields: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for topic, reason in enumerate(places):
        fields[reason.field][reason.net].append(topic)
    for field, nets in fields.items():
        large, small = sorted(nets, key=lambda net: -len(nets[net])), list[str]()
        while large and (len(nets[large[-1]]) < FEWEST or sum(len(nets[n]) for n in small) == 1):
            small.append(large.pop())
        yield from ((net, nets[net]) for net in large)
        if len(rest := [topic for net in small for topic in nets[net]]) > 1:
            yield field if len(small) > 1 and not large else small[-1], rest
