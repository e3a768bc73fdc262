"""Every release's database opens with the same codes, names and edits, and codes as it did."""

import gzip
import json
from pathlib import Path

import pytest

import pith
from pith.engine.analysis import edits as e
from pith.engine.categories import Category
from pith.services import codebooks, coder, exports, jobs, runs, views
from tests.fixtures import keep_release
from tests.fixtures.keep_release import NEW_TEXTS, codes, described
from tests.safety.probing import assert_sound, sql

KEPT = Path(keep_release.__file__).parent


def assert_same_codes(found, expected, tolerance):
    for row, wanted in zip(found, expected, strict=True):
        numbers = pytest.approx(wanted["numbers"], abs=tolerance, nan_ok=True)
        assert row == {**wanted, "numbers": numbers}


def test_this_release_is_kept():
    assert (KEPT / f"release-{pith.__version__}").is_dir(), "run tests.fixtures.keep_release"


@pytest.mark.parametrize("release", sorted(KEPT.glob("release-*")), ids=lambda path: path.name)
def test_a_kept_database_means_what_it_meant(release, home, request):
    request.addfinalizer(coder.stop)
    home.mkdir()
    (home / "pith.db").write_bytes(gzip.decompress((release / "pith.db.gz").read_bytes()))
    expected = json.loads((release / "expected.json").read_text(encoding="utf-8"))
    for view, wanted in zip(views.listed(), expected, strict=True):
        found = described(view)
        assert_same_codes(found.pop("codes"), wanted.pop("codes"), 2e-5)  # kept to five places
        # Unlike stored codes, new ones pass through this machine's arithmetic.
        assert_same_codes(codes(views.code_texts(view, NEW_TEXTS)[1]), wanted.pop("new"), 1e-3)
        assert found == wanted
    assert all(exports.to_bytes(views.get(1), name) for name in exports.FILES)
    codebooks.redo(codebooks.current(1))
    assert codebooks.current(1).edits[-1] == e.Rename(2, "Undone")
    assert_sound(home)


def test_the_upgrade_keeps_the_categories_that_only_a_job_knew(home):
    home.mkdir()
    path = home / "pith.db"
    path.write_bytes(gzip.decompress((KEPT / "release-0.1.0" / "pith.db.gz").read_bytes()))
    recipe = runs.Recipe(categories=(Category("Delivery", ("van",), ("It came late",)),))
    add_job = (
        "INSERT INTO jobs (kind, queue, title, dataset_id, request, status, attempt, stage, "
        "fraction, history, coding_id, created) "
        "VALUES ('train', 'main', '', 1, ?, 'done', 1, '', 1, '[]', ?, 0)"
    )
    for coding_id in (2, None):  # the second's run has been deleted
        sql(path, add_job, json.dumps({"recipe": recipe.to_json()}), coding_id)
    assert [runs.get(run).recipe.categories for run in (1, 2)] == [(), recipe.categories]
    assert [job.coding_id for job in jobs.listed()] == [2]
