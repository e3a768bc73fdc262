"""A real Dask scheduler and two workers, on this machine's loopback address."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from benchmarks import generated
from pith.cli import cli
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.errors import InputError
from pith.engine.progress import CODING_STAGES, Stages
from pith.engine.tables import ReadOptions
from pith.jobs import cluster, training
from pith.workspace.coding import views
from pith.workspace.data import datasets
from tests.conftest import ROOT

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
LONG = "balak " * 80 + " " * 50_000 + "dolex"  # several passages, and more than is read
TEXTS = [*generated.texts(1200, words=(3, 8)), "", "n/a", "balak, dolex", LONG]


class Dask:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0")

    def _start(self, role, *flags):
        command = [sys.executable, "-m", "dask", role, *LOOPBACK, *flags]
        environment = {
            **os.environ,
            "PITH_HOME": str(self.folder / "workers"),
            "PYTHONPATH": str(ROOT),
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
            "OMP_NUM_THREADS": "1",
        }
        command += ["--scheduler-file", self.file]
        return subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)

    def add_worker(self):
        self.workers.append(self._start("worker", "--no-nanny", "--nthreads", "1"))

    def wait(self):
        with distributed.Client(scheduler_file=self.file, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)
        self.address = json.loads(self.file.read_text())["address"]

    def ask(self, function):
        with distributed.Client(self.address, set_as_default=False) as client:
            return client.run(function)

    def stop(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    running = Dask(tmp_path_factory.mktemp("dask"))
    try:
        running.add_worker()
        running.add_worker()
        running.wait()
        yield running
    finally:
        running.stop()


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return generated.encoder(tmp_path_factory.mktemp("encoder"), width=64, depth=1, heads=4)


@pytest.fixture
def fit(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "CHUNK_ROWS", 100)
    write(tmp_path / "texts.parquet", 0, len(TEXTS))

    def fitted(out, *flags):
        chosen = ["--topics", "4", "--language", "en", "--set", "epochs=1", "--encoder", encoder]
        return run("fit", tmp_path / "texts.parquet", *chosen, *flags, "--out", tmp_path / out)

    return fitted


def write(path, start, stop, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"id": range(start, stop), "text": TEXTS[start:stop], **more}), path)


def run(*arguments):
    """The codes that a command wrote, and what it said."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    return Path(arguments[-1], "codes.csv").read_bytes(), result.stderr


def tasks_run(dask):
    return sum(dask.ask(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_documented_flags_listen_on_the_loopback_address_alone(dask):
    for process in (dask.scheduler, *dask.workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_fit_and_apply_equal_the_local_ones(dask, fit, tmp_path, monkeypatch):
    remote, _ = fit("remote", "--scheduler", dask.address)
    embedded = tasks_run(dask)
    assert embedded >= 3
    monkeypatch.setenv("PITH_HOME", str(tmp_path / "with-an-empty-cache"))
    local, _ = fit("local")
    assert remote == local

    for number, start in enumerate(range(0, len(TEXTS), 100)):
        write(tmp_path / f"parts/part.{number}.parquet", start, min(start + 100, len(TEXTS)))
    flags = ["--scheduler", dask.address, "--out", tmp_path / "applied"]
    applied, said = run("apply", "1", tmp_path / "parts", *flags)
    assert applied == local
    assert "1 text was cut" in said
    assert tasks_run(dask) >= embedded + 13
    assert not (dask.folder / "workers").exists()


def test_a_worker_that_cannot_keep_to_the_precision_says_so(dask, encoder):
    identity, progress = SentenceEncoder(encoder).identity, Stages({})
    with cluster.connect(dask.address, "cpu") as workers:
        embed = workers.embedder(str(encoder), progress)
        assert len(list(embed(identity, "float16", [TEXTS[:2], TEXTS[2:4]]))) == 2
    (note,) = progress.notes
    assert "embedded in float32, and not in the run's float16" in note


def test_a_worker_that_dies_midway_changes_nothing(dask, fit, tmp_path, monkeypatch):
    class Killing(Stages):
        def advance(self, fraction):
            if len(dask.workers) == 2:
                victim = dask.workers.pop()
                victim.kill()
                victim.wait()

    fit("local")
    texts = training.Texts(datasets.read_path(tmp_path / "texts.parquet", ReadOptions()), 1)
    with cluster.connect(dask.address) as workers:
        coding = training.apply(1, texts, Killing(CODING_STAGES), cluster=workers)
    assert len(dask.ask(os.getpid)) == 1
    remote, local = views.get(coding).predictions, views.of_run(1).predictions
    assert coding != views.of_run(1).id
    assert remote.to_parquet() == local.to_parquet()

    dask.workers[0].kill()
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 1)
    with pytest.raises(InputError, match="no worker"), cluster.connect(dask.address) as workers:
        training.apply(1, texts, Stages(CODING_STAGES), cluster=workers)
    assert len(views.listed()) == 2


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), cluster.connect(address):
            pass


def test_a_folder_is_read_in_order_with_its_partitions(tmp_path):
    write(tmp_path / "in/wave=2/part.10.parquet", 4, 6)
    write(tmp_path / "in/wave=2/part.9.parquet", 2, 4)
    write(tmp_path / "in/wave=1/part.0.parquet", 0, 2)
    write(tmp_path / "in/wave=1/empty.parquet", 0, 0)
    write(tmp_path / "in/_temporary/part.0.parquet", 0, 2)
    table = datasets.read_path(tmp_path / "in", ReadOptions()).table
    assert table.names == ["id", "text", "wave"]
    assert [column.to_pylist() for column in table.cells.columns] == [
        list("012345"),
        TEXTS[:6],
        list("112222"),
    ]
    with pytest.raises(InputError, match="is parquet, not csv"):
        datasets.read_path(tmp_path / "in", ReadOptions(format="csv"))
    write(tmp_path / "in/wave=3/part.0.parquet", 0, 2, extra=[1, 2])
    with pytest.raises(InputError, match="has other columns"):
        datasets.read_path(tmp_path / "in", ReadOptions())
    (tmp_path / "bare").mkdir()
    with pytest.raises(InputError, match=r"holds no \.parquet file"):
        datasets.read_path(tmp_path / "bare", ReadOptions())
