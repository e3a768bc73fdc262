import numpy as np
import pytest
from sklearn.metrics import f1_score

from pith.engine.statistics.accuracy import corrected_shares, f1

SHARES = np.array([0.4, 0.2, 0.05, 0.01])


def miscoded(rows, seed=0):
    """The truth, and chances that are too high. A row's mistakes tend to come together."""
    random = np.random.default_rng(seed)
    truth = random.random((rows, len(SHARES))) < SHARES
    noise = random.normal(size=truth.shape) * random.exponential(1.5, (rows, 1))
    return truth, 1 / (1 + np.exp(-(6 * truth - 2.5 + noise)))


def test_f1_is_scikit_learns_and_counts_rows_that_are_known_to_be_right():
    truth, chances = miscoded(200)
    given = chances > 0.5
    assert f1(given, truth).value == pytest.approx(f1_score(truth, given, average="micro"))
    both = (np.vstack([side, truth[:50]]) for side in (truth, given))
    expected = f1_score(*both, average="micro")
    assert f1(given, truth, truth[:50].sum() / 200).value == pytest.approx(expected)


def test_full_agreement_still_has_an_interval_and_no_codes_have_no_f1():
    truth = np.eye(30, dtype=bool)
    assert f1(truth, truth) == pytest.approx((1, 0.886, 1), abs=0.001)  # Wilson's, for 30 of 30
    assert np.isnan(f1(truth & False, truth & False).value)


@pytest.mark.parametrize("size", [50, 300])
def test_intervals_cover_the_truth_and_correcting_beats_counting_and_the_sample(size):
    truth, chances = miscoded(20_000)
    given, shares, random = chances > 0.5, truth.mean(axis=0), np.random.default_rng(1)
    whole, both = f1_score(truth, given, average="micro"), np.stack([given, chances], axis=-1)
    rest, found = (both.mean(axis=0), len(truth), given.sum(axis=0), len(truth)), []
    for _ in range(500):
        rows = random.choice(len(truth), size, replace=False)
        agreement = f1(given[rows], truth[rows])
        adjusted = corrected_shares(truth[rows], both[rows], *rest)[0]
        misses = (
            np.abs(estimate - shares).mean() for estimate in (adjusted.value, truth[rows].mean(0))
        )
        held = (adjusted.low <= shares) & (shares <= adjusted.high)
        found.append((*misses, agreement.low <= whole <= agreement.high, *held))
    corrected, alone, *covered = np.mean(found, axis=0)
    assert min(covered) >= 0.92
    assert covered[0] < 0.99
    assert corrected < min(0.8 * alone, np.abs(given.mean(axis=0) - shares).mean())


def test_a_sample_without_a_mistake_leaves_the_shares_as_coded():
    _, chances = miscoded(1000)
    given = chances > 0.5
    both, counts = np.stack([given, chances], axis=-1), given.sum(axis=0)
    found = corrected_shares(given[:80], both[:80], both.mean(axis=0), 1000, counts, 1000)[0]
    assert found.value == pytest.approx(counts / 1000)
