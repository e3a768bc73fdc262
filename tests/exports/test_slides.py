"""How bars are shared out among slides."""

from itertools import chain, pairwise
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from pith.exports.slides import BARS, _whole_nets


@given(st.lists(st.integers(0, BARS + 4), min_size=1, max_size=12))
def test_a_net_is_parted_from_its_topics_only_if_they_fill_a_slide(topics_under):
    group = [number for number, topics in enumerate(topics_under) for _ in range(1 + topics)]
    lines = SimpleNamespace(depth=lambda k: int(k > 0 and group[k] == group[k - 1]))
    pages = _whole_nets(range(len(group)), lines)
    assert list(chain(*pages)) == list(range(len(group)))
    assert all(0 < len(page) <= BARS for page in pages)
    parted = {group[one[-1]] for one, other in pairwise(pages) if group[one[-1]] == group[other[0]]}
    assert all(topics_under[number] >= BARS for number in parted)
