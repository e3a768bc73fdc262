"""Code another file with a run's codebook, and compare the two."""

from dataclasses import dataclass

import numpy as np

from pith.engine.analysis import intervals
from pith.services import columns, datasets, jobs, runs
from pith.services.views import View


@dataclass(frozen=True)
class Comparison:
    """Arrays are waves x topics, with the earlier wave first."""

    counts: np.ndarray
    bases: np.ndarray  # waves x 1
    shares: np.ndarray
    low: np.ndarray
    high: np.ndarray
    change: np.ndarray  # for each topic: 1 or -1 for a real rise or fall, else 0


def start(run_id: int, dataset: datasets.Dataset, text_column: int) -> int:
    """Queue the coding of a file. Returns the job's id."""
    runs.get(run_id)
    request = {
        "run_id": run_id,
        "text_column": text_column,
        "date_column": columns.default_date_column(dataset.columns),
    }
    title = jobs.title_of(dataset, text_column, f"coded by run {run_id}")
    return jobs.enqueue(jobs.APPLY, title, dataset.id, request)


def jobs_of(run_id: int) -> list[jobs.Job]:
    return [j for j in jobs.listed() if j.kind == jobs.APPLY and j.request["run_id"] == run_id]


def compare(earlier: View, later: View) -> Comparison:
    """Two codings of one codebook, treated as independent samples."""
    counts = np.stack([earlier.coding.sizes, later.coding.sizes])
    bases = np.array([[earlier.coding.base], [later.coding.base]])
    shares = intervals.proportion(counts, bases)
    p_values = intervals.difference_p_value(counts[0], bases[0], counts[1], bases[1])
    real = intervals.is_real(p_values) & (bases.min() >= intervals.SMALL_BASE)
    change = np.where(real, np.sign(shares[1] - shares[0]), 0).astype(int)
    return Comparison(counts, bases, shares, *intervals.proportion_interval(counts, bases), change)
