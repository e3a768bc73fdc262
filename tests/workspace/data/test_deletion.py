"""A deleted file's texts are gone from every place where Pith had put them."""

import gzip
import json
import os
import secrets
import shutil
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from benchmarks import generated
from pith.engine.errors import InputError
from pith.engine.progress import TRAINING_STAGES, Stages
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training.recipe import Category, Recipe
from pith.engine.vectors import hash_texts
from pith.jobs import training
from pith.server import backups
from pith.storage import datasets as stored
from pith.workspace.coding import runs, views
from pith.workspace.data import datasets
from pith.workspace.home import database, embeddings_folder, sweep
from tests.conftest import ROOT
from tests.probing import BRIEF, Probe, assert_sound, numbered, sql, until

KEPT = ROOT / "tests" / "fixtures"


def holders(home, traces):
    """Searches in another process: closing the database's file here would drop our locks on it."""
    search = "import sys, pathlib; home = pathlib.Path(sys.argv[1]); traces = sys.argv[2:]\n"
    search += "for p in home.rglob('*.*'):\n  d = p.read_bytes() if p.is_file() else b''\n"
    search += "  if any(bytes.fromhex(t) in d for t in traces): print(p.name)"
    command = [sys.executable, "-c", search, str(home), *(trace.hex() for trace in traces)]
    return set(subprocess.check_output(command, text=True).split())


def cached():
    blocks = embeddings_folder().rglob("*.safetensors")
    return {key for block in blocks for key in load_file(block)["hashes"]}


def train(dataset, encoder, **reading):
    recipe = Recipe(
        topics=3, settings=BRIEF, encoder=encoder, preprocessing=Preprocessing(**reading)
    )
    texts = training.Texts(dataset, 1)
    return views.get(training.train(texts, recipe, Stages(TRAINING_STAGES)))


def test_nothing_is_left_in_the_file_its_log_or_an_automatic_copy(trained, tmp_path):
    texts = [f"call me on {secrets.token_hex(12)} about it" for _ in range(3000)]
    dataset = datasets.add(datasets.read(numbered(texts), "private.csv"))
    backups.restore(backups.back_up(tmp_path))  # leaves a copy in the data folder
    chunks = sql(trained / "pith.db", "SELECT data FROM dataset_chunks WHERE dataset_id = 2")
    traces = [data[at : at + 24] for (data,) in chunks for at in range(500, 30_000, 500)]
    assert len(holders(trained, traces)) >= 2
    datasets.delete(dataset.id)
    assert holders(trained, [*traces, b"private.csv"]) == set()
    assert len(views.get(1).coding.main) == 120
    assert_sound(trained)


def test_an_export_under_way_delays_the_last_trace_but_not_the_deletion(trained):
    dataset = datasets.add(datasets.read(numbered(["a private remark"] * 50), "private.csv"))
    export = stored.chunks(database(), 1, stored.CELLS)
    next(export)
    datasets.delete(dataset.id)
    assert holders(trained, [b"a private remark"])
    export.close()
    until(lambda: not holders(trained, [b"a private remark"]), seconds=30)


def test_its_embeddings_go_and_another_files_stay(new_file, tiny):
    halves = generated.texts(240, (3, 4), seed=9)
    pairs = list(zip(halves[::2], halves[1::2], strict=True))
    texts = [f"{one}. {other}" for one, other in pairs]
    dataset = datasets.add(datasets.read(numbered(f"Dear Sir {t}" for t in texts), "letters.csv"))
    view, other = train(dataset, tiny, ignore=["Dear Sir"]), train(new_file(1), tiny)
    runs.open_coder(view.run_id, cached=True).embed(halves)  # as a run with the comma rules does
    spans = [*view.span_texts(np.arange(len(view.predictions))), *halves]
    assert set(hash_texts(spans)) <= cached()
    datasets.delete(dataset.id)
    assert cached() - set(hash_texts([""])) == set(other.predictions.hashes)  # no word, no phrase
    assert runs.load(view.run_id).names


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_no_recipe_job_note_or_copy_goes_on_quoting_it(home, release):
    home.mkdir()
    path = home / "pith.db"
    path.write_bytes(gzip.decompress((KEPT / f"release-{release}" / "pith.db.gz").read_bytes()))
    ((cells,),) = sql(path, "SELECT data FROM dataset_chunks WHERE dataset_id=1 AND kind='cells'")
    rows = [cell for column in pq.read_table(pa.BufferReader(cells)) for cell in column.to_pylist()]
    quoted, mine = max(rows, key=len).upper(), "An example that I thought of myself"
    recipe = Recipe(categories=(Category("Delivery", ("van",), (quoted, mine)),)).to_json()
    add_job = (
        "INSERT INTO jobs (kind, queue, title, dataset_id, request, status, attempt, stage, "
        "fraction, history, coding_id, created, finished) "
        "VALUES ('train', 'main', '', ?, ?, 'done', 1, '', 1, '[]', 1, 0, 0)"
    )
    sql(path, add_job, 1, json.dumps({"recipe": recipe}))
    sql(path, "UPDATE runs SET info = json_set(info, '$.notes', json_array(?)) WHERE id=1", quoted)
    if release != "0.1.0":  # whose upgrade takes the recipe from the job
        sql(path, "UPDATE runs SET recipe = ?", json.dumps(recipe))
    shutil.copy(path, home / "pith.before-restore-1.db")
    other = datasets.add(datasets.read(numbered(["some other words"] * 9), "other.csv"))
    sql(path, add_job, other.id, json.dumps({"recipe": recipe}))
    before = runs.load(1)
    assert {"pith.db", "pith.before-restore-1.db"} <= holders(home, [quoted.encode()])
    datasets.delete(1)
    assert holders(home, [quoted.encode()]) == set()
    assert runs.get(1).recipe.categories == (Category("Delivery", ("van",), (mine,)),)
    assert runs.load(1).info == replace(before.info, notes=[])
    assert_sound(home)


def test_rows_with_earlier_codes_leave_nothing_in_the_run_or_the_cache(pith, tiny, home, new_file):
    texts = generated.texts(60, (6, 9), seed=4)
    rows = (f"{text},{'AB'[row % 2]}\n" for row, text in enumerate(texts))
    Path("coded.csv").write_text("text,code\n" + "".join(rows))
    pith("fit", "coded.csv", "--coded=code", "--language=en", "--set=epochs=1", "--encoder", tiny)
    new_file(1)
    datasets.delete(1)
    assert holders(home, [text.encode() for text in texts]) == set()
    assert not cached()


def test_a_process_lets_go_of_texts_that_another_has_deleted(trained):
    view = views.get(1)
    held = [weakref.ref(view.predictions), weakref.ref(view.coding), weakref.ref(view.cells)]
    delete = "from pith.workspace.data import datasets; datasets.delete(1)"
    subprocess.run([sys.executable, "-c", delete], cwd=ROOT, check=True)
    with pytest.raises(InputError, match="deleted"):
        datasets.cells(1)
    assert not any(reference() is not None for reference in held)


def test_what_a_living_process_has_half_written_is_not_swept_even_after_a_long_sleep(trained):
    def stage(name):
        return datasets.stage(datasets.read(numbered(["some words here"] * 9), name))[0]

    abandoned, under_way = stage("abandoned.csv"), stage("under-way.csv")
    sql(trained / "pith.db", "UPDATE datasets SET created = 1")
    sql(trained / "pith.db", "UPDATE datasets SET writer = 'dead' WHERE id <= ?", abandoned)
    stored.sweep(database())
    kept = sql(trained / "pith.db", "SELECT DISTINCT dataset_id FROM dataset_chunks")
    assert kept == [(1,), (under_way,)]


@pytest.mark.parametrize("command", ["apply", "restore"])
def test_deleting_everything_removes_what_a_killed_command_left(trained, tmp_path, command):
    private = tmp_path / "private.csv"
    private.write_bytes(numbered(f"late courier, ring {secrets.token_hex(6)}" for _ in range(40)))
    if command == "restore":
        kept = datasets.add(datasets.read(private, private.name))
        arguments, write = [backups.back_up(tmp_path)], "DELETE FROM runs"
        datasets.delete(kept.id)
    else:
        arguments, write = ["1", private], "INSERT INTO coding_chunks"
    probe = Probe(tmp_path)
    probe.halt_at(write)
    environment = {**os.environ, **probe.environment}
    line = [sys.executable, "-m", "pith", command, *arguments]
    with subprocess.Popen(line, cwd=ROOT, env=environment) as process:
        probe.halted()
        sweep()
        assert holders(trained, [b"private.csv"]), "work under way must stay"
        process.kill()
    runs.delete(1)
    datasets.delete(1)
    assert holders(trained, [b"private.csv", b"survey.csv"]) == set()
    assert sql(trained / "pith.db", "SELECT count(*) FROM codings") == [(0,)]


def test_the_last_file_takes_the_whole_cache_and_the_copies_of_pith_0_1_along(new_file, tiny, home):
    view = train(new_file(1), tiny)
    left, notes = home / "restoring-k3_x9a0q" / "pith.db", home / "restoring-old-cars" / "notes.txt"
    for path, content in ((left, b"a private remark"), (notes, b"the analyst's own")):
        path.parent.mkdir()
        path.write_bytes(content)
    datasets.delete(view.dataset_id)
    assert notes.exists()
    assert not cached()
    assert not holders(home, [b"a private remark"])


def test_the_maps_hovers_are_forgotten_too(trained):
    from pith.charts import of_maps

    hovers = weakref.ref(of_maps._hovers(views.get(1), np.arange(9).tobytes()))
    assert hovers() is not None
    datasets.delete(1)
    assert hovers() is None


def test_reading_a_file_another_way_replaces_its_entry_unless_it_has_a_run(trained, new_file):
    def read_again(dataset):
        return datasets.read_again(dataset, replace(dataset.options, header_rows=0))

    twin, replaced = read_again(datasets.get(1)), read_again(new_file(1))
    assert [dataset.id for dataset in datasets.listed()] == [replaced.id, twin.id, 1]
    assert (replaced.rows, read_again(replaced).id) == (151, replaced.id)
    assert len(datasets.listed()) == 3
