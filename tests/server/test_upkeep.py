"""Backups, restores, upgrades of the schema, and `pith doctor`."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from benchmarks import generated
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.server import backups, doctor
from pith.storage import database as opening
from pith.storage.jobs import FAILED
from pith.storage.tables import Base
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import datasets
from pith.workspace.home import database, encoders_folder
from tests.generated import fit, write_survey
from tests.probing import BRIEF, assert_sound, pith, sql

NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "9000", "{last}"
def upgrade():
    op.execute("ALTER TABLE runs ADD COLUMN remark TEXT")
    op.execute("{then}")
"""


def rename(name, topic=1):
    codebooks.commit(codebooks.current(1), [e.Rename(topic, name)])


def names(coding_id=1):
    return [topic.name for topic in views.get(coding_id).coding.topics]


def faults():
    return {finding.subject: finding.text for finding in doctor.examine() if finding.is_fault}


def damage(path):
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 20_000)


def test_the_migrations_make_the_tables_that_the_code_declares():
    assert ScriptDirectory(str(opening.MIGRATIONS)).get_current_head() == opening.SCHEMA
    with database().read() as session:
        context = MigrationContext.configure(session.connection(), opts={"compare_type": True})
        assert compare_metadata(context, Base.metadata) == []
    counted = sql(database().path, "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCR%'")
    declared = [t.name for t in Base.metadata.sorted_tables if t.kwargs.get("sqlite_autoincrement")]
    assert sorted(name for (name,) in counted) == sorted(declared)


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    def install(then="SELECT 1"):
        folder = shutil.copytree(opening.MIGRATIONS, tmp_path / "migrations")
        script = NEXT_MIGRATION.format(last=opening.SCHEMA, then=then)
        (folder / "versions" / "9000_remarks.py").write_text(script)
        monkeypatch.setattr(opening, "MIGRATIONS", folder)
        monkeypatch.setattr(opening, "SCHEMA", "9000")

    return install


def test_a_database_is_backed_up_before_it_is_upgraded(trained, next_release):
    old = opening.SCHEMA
    next_release()
    assert len(names()) == 5
    assert sql(trained / "pith.db", "SELECT id, remark FROM runs") == [(1, None)]
    assert opening.revision(trained / "pith.before-9000.db") == old
    assert sql(trained / "pith.before-9000.db", "SELECT id FROM runs") == [(1,)]


def test_an_upgrade_that_fails_changes_nothing(trained, next_release):
    before = sql(trained / "pith.db", "SELECT sql FROM sqlite_master")
    next_release(then="DROP TABLE absent")
    with pytest.raises(Exception, match="absent"):
        database()
    assert sql(trained / "pith.db", "SELECT sql FROM sqlite_master") == before


def test_an_older_backup_is_upgraded_as_it_is_restored(trained, tmp_path, next_release):
    backup = backups.back_up(tmp_path)
    as_written = backup.read_bytes()
    next_release()
    backups.restore(backup)
    assert len(names()) == 5
    assert backup.read_bytes() == as_written


def test_a_newer_database_is_refused_untouched(trained):
    sql(trained / "pith.db", "UPDATE alembic_version SET version_num = '9000'")
    before = {path: path.read_bytes() for path in trained.glob("pith.*")}
    result = pith("runs")
    assert (result.returncode, "newer Pith" in result.stderr) == (2, True)
    assert "newer Pith" in faults()["Database"]
    assert {path: path.read_bytes() for path in trained.glob("pith.*")} == before


def test_backups_made_during_edits_are_whole(trained, tmp_path):
    stop = threading.Event()

    def keep_editing():
        while not stop.is_set():
            rename(f"name {codebooks.current(1).revision}")

    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(keep_editing)
        try:
            made = [backups.back_up(tmp_path / f"{number}.db") for number in range(8)]
        finally:
            stop.set()
    editing.result()
    counts = [sql(path, "SELECT count(*) FROM edits")[0][0] for path in made]
    assert counts == [sql(path, "SELECT revision FROM codebooks")[0][0] for path in made]
    assert counts[-1] > counts[0]
    with pytest.raises(InputError, match="already exists"):
        backups.back_up(made[0])


def test_a_restore_shows_at_once_and_no_number_is_used_again(trained, tmp_path, new_file):
    rename("kept")
    waiting = queue.start_training(datasets.get(1), 5, Recipe(encoder="corpus"))
    backup = pith("backup", tmp_path).stdout.strip()
    rename("lost")
    later_file, later = new_file(1), views.get(1)
    codebooks.commit(
        later.codebook, [e.Add("added", (1,) * later.run.centres.shape[1], e.Rule(("a",)))]
    )
    assert names()[0] == "lost"

    assert pith("restore", backup).returncode == 0
    assert (names()[0], len(names())) == ("kept", 5)
    assert [dataset.id for dataset in datasets.listed()] == [1]
    assert queue.get(waiting).status == FAILED
    assert views.get(1).revision > later.revision + 1
    assert new_file(2).id > later_file.id
    codebooks.commit(
        codebooks.current(1), [e.Add("new", (1,) * later.run.centres.shape[1], e.Rule(("a",)))]
    )
    assert views.get(1).coding.topics[-1].id == 7
    with pytest.raises(InputError, match="just been changed"):
        codebooks.commit(later.codebook, [e.Rename(1, "typed in a tab from before")])
    assert_sound(trained)

    (former,) = trained.glob("pith.before-restore-*.db")
    backups.restore(former)
    assert names()[0] == "lost"


def test_another_machines_backup_leaves_nothing_stale(trained, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("PITH_HOME", str(tmp_path / "elsewhere"))
        fit(write_survey(tmp_path / "other.csv", 60), topics=2, settings=BRIEF)
        backup = backups.back_up(tmp_path)

    def sizes():
        view = views.get(1)
        return len(view.cells), len(view.predictions), len(view.run.names), len(view.words())

    assert sizes() == (120, 120, 5, 5)
    backups.restore(backup)
    assert sizes() == (60, 60, 2, 2)


def test_a_damaged_database_is_reported_and_a_backup_replaces_it(trained, tmp_path):
    backup = backups.back_up(tmp_path)
    assert faults() == {}
    damage(trained / "pith.db")
    result = pith("doctor")
    assert (result.returncode, "pith restore" in result.stdout) == (1, True)
    with pytest.raises(InputError, match="pith restore"):
        backups.back_up(tmp_path / "useless.db")
    assert backups.restore(backup).exists()
    assert (len(names()), faults()) == (5, {})


@pytest.mark.parametrize("fault", ["missing", "text", "empty", "cut", "damaged", "newer"])
def test_a_bad_backup_restores_nothing(trained, tmp_path, fault):
    backup = backups.back_up(tmp_path)
    rename("since")
    contents = {"text": b"id,text\n" * 99, "empty": b"", "cut": backup.read_bytes()[:60_000]}
    if fault in contents:
        backup.write_bytes(contents[fault])
    elif fault == "damaged":
        damage(backup)
    elif fault == "newer":
        sql(backup, "UPDATE alembic_version SET version_num = '9000'")
    else:
        backup.unlink()
    with pytest.raises(InputError, match=backup.name):
        backups.restore(backup)
    assert names()[0] == "since"


def test_a_run_refuses_an_encoder_with_other_weights(new_file, tiny):
    from pith.engine.progress import CODING_STAGES, TRAINING_STAGES, Stages
    from pith.jobs import training

    texts, recipe = training.Texts(new_file(1), 1), Recipe(topics=3, encoder=tiny)
    before = views.get(training.train(texts, recipe, Stages(TRAINING_STAGES)))
    assert faults() == {}
    shutil.rmtree(encoders_folder() / tiny)
    generated.encoder(encoders_folder() / tiny, width=16, depth=1, heads=2, seed=1)
    with pytest.raises(InputError, match="other weights"):
        training.apply(1, training.Texts(new_file(2), 1), Stages(CODING_STAGES))
    assert views.listed() == [before]
    assert "other weights" in faults()["Runs"]


def test_the_doctor_covers_every_subject_and_creates_nothing(home):
    result = pith("doctor")
    assert result.returncode == 0, result.stdout
    assert all(word in result.stdout for word in ("Device", "corpus", str(home), "Database"))
    assert not home.exists()


def test_an_old_sqlite_is_named_before_anything_is_written(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(InputError, match=r"needs SQLite 3\.35 .* has 3\.34\.1") as refusal:
        runs.listed()
    assert faults() == {"Versions": str(refusal.value)}
    assert not (home / "pith.db").exists()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    assert runs.listed() == []


def test_backups_started_at_once_each_get_a_name(trained, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    with ThreadPoolExecutor(6) as threads:
        made = set(threads.map(backups.back_up, [folder] * 6))
    assert (len(made), set(folder.iterdir())) == (6, made)
    assert all(sql(path, "SELECT id FROM runs") == [(1,)] for path in made)


def test_an_emptied_database_is_refused_untouched_until_it_is_restored(trained, tmp_path):
    backup = pith("backup", tmp_path).stdout.strip()
    (trained / "pith.db").write_bytes(b"")
    (trained / "pith.db-wal").write_bytes(b"its latest changes")
    for command in (["runs"], ["backup", tmp_path]):
        result = pith(*command)
        assert (result.returncode, "is empty" in result.stderr) == (2, True)
    assert "pith restore" in faults()["Database"]
    assert (trained / "pith.db").stat().st_size == 0
    assert pith("restore", backup).returncode == 0
    assert len(names()) == 5
    assert [log.read_bytes() for log in trained.glob("*before*-wal")] == [b"its latest changes"]


def test_a_link_to_a_database_on_a_missing_disk_is_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "pith.db").symlink_to(tmp_path / "unplugged" / "pith.db")
    monkeypatch.setenv("PITH_HOME", str(tmp_path))
    with pytest.raises(InputError, match="unplugged"):
        runs.listed()
    assert (tmp_path / "pith.db").is_symlink()


def test_a_deleted_database_starts_afresh_even_if_its_log_was_left(trained, tmp_path, monkeypatch):
    rename("in the log alone")
    (tmp_path / "other").mkdir()
    shutil.copy(trained / "pith.db-wal", tmp_path / "other")
    monkeypatch.setenv("PITH_HOME", str(tmp_path / "other"))
    assert (tmp_path / "other" / "pith.db-wal").stat().st_size
    assert runs.listed() == []
    assert_sound(tmp_path / "other")
