"""A worker that hangs is stopped, and one that is only slow is not."""

import pytest

from pith.engine.training.recipe import Recipe
from pith.jobs import queue, supervisor
from pith.jobs.supervisor import HUNG_SECONDS, LOOKS, SPINNING, Pulse, Supervisor
from pith.storage.jobs import FAILED, QUEUED
from tests.probing import BRIEF, Probe, is_gone, until


def looks_until_hung(share, reports=False, **stage):
    pulse, step = Pulse(), share * HUNG_SECONDS / LOOKS
    hangs = (pulse.hangs(look * reports, look * step, **stage) for look in range(1, 500))
    return next((look for look, is_hung in enumerate(hangs) if is_hung), None)


@pytest.mark.parametrize(
    ("share", "reports", "looks"),
    [
        (0, False, LOOKS),  # blocked for good
        (1, False, SPINNING * LOOKS),  # in an endless loop
        (16, False, SPINNING * LOOKS),  # many cores earn no less patience
        (0.01, False, None),  # crowded out by other programs
        (0, True, None),  # downloading
        (1, True, None),
    ],
)
def test_what_counts_as_hanging(share, reports, looks):
    assert looks_until_hung(share, reports) == looks


def test_a_download_over_a_slow_line_gets_as_long_as_a_computation():
    assert looks_until_hung(0, downloads=True) == SPINNING * LOOKS


def test_a_frozen_worker_fails_its_job_and_frees_the_queue(new_file, tmp_path, monkeypatch):
    probe = Probe(tmp_path)
    for name, value in probe.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(supervisor, "HUNG_SECONDS", 2)
    monkeypatch.setattr(supervisor, "HEARTBEAT_SECONDS", 3600)  # it would wait for the lock
    monkeypatch.setattr(supervisor, "SILENT_SECONDS", 3600)
    recipe = Recipe(topics=3, settings=BRIEF, encoder="corpus")
    first, second = (queue.start_training(new_file(seed), 1, recipe) for seed in (1, 2))
    probe.halt_at("'Reading'")
    with Supervisor():
        worker = probe.halted()
        until(lambda: queue.get(second).status != QUEUED, "the queue stayed blocked")
    assert is_gone(worker)
    assert (queue.get(first).status, "no progress" in queue.get(first).error) == (FAILED, True)
