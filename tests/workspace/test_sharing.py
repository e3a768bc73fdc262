"""Two servers, the command line and several editors, all on one database."""

import subprocess
import sys

from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import datasets
from tests.browser.driving import ROOT, Server
from tests.generated import write_survey
from tests.probing import BRIEF, assert_sound, pith, sql, until

EDITS = 25
# Each editor describes a topic of its own, time after time, and exports in between.
EDITOR = f"""
import sys
from pith.engine.codebook.edits import Describe
from pith import exports
from pith.workspace.coding import codebooks, views
topic = int(sys.argv[1])
print(flush=True), input()
for turn in range({EDITS}):
    view = views.get(1)
    codebooks.commit(view.codebook, [Describe(topic, f"turn {{turn}}")])
    if turn % 5 == 0:
        assert exports.to_bytes(view, "codes.csv").count(b"\\n") == 121
"""


def test_no_edit_is_lost_and_no_job_runs_twice(trained, tmp_path, capfd):
    def python(*arguments, **pipes):
        return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, **pipes)

    with Server(trained), Server(trained):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        editors = [python("-c", EDITOR, topic, **pipes) for topic in (1, 2, 3)]
        recipes = [Recipe(topics=k, settings=BRIEF, encoder="corpus") for k in (2, 3)]
        started = [queue.start_training(datasets.get(1), 5, recipe) for recipe in recipes]
        coding = python("-m", "pith", "apply", 1, write_survey(tmp_path / "next.csv", seed=1))
        for editor in editors:
            editor.stdout.readline()
        until(lambda: queue.get(started[0]).stage not in ("", "Reading"))
        for editor in editors:
            editor.stdin.write(b"\n")
            editor.stdin.close()
        assert pith("backup", tmp_path).returncode == 0
        assert [process.wait(120) for process in (*editors, coding)] == [0] * 4
        until(lambda: not any(job.is_active for job in queue.listed()))

    assert sql(trained / "pith.db", "SELECT status, attempt FROM jobs") == [("done", 1)] * 2
    assert sorted(run.info.topics for run in runs.listed()) == [2, 3, 5]
    assert len(views.listed(1)) == 2
    for topic in (1, 2, 3):
        made = [edit.description for edit in codebooks.current(1).edits if edit.topic == topic]
        assert made == [f"turn {turn}" for turn in range(EDITS)]
    assert "Traceback" not in capfd.readouterr().err
    assert_sound(trained)
