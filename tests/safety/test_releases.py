"""Every release's database opens with the same codes, names and edits, and codes as it did."""

import gzip
import json
from pathlib import Path

import pytest

import pith
from pith.engine.analysis import edits as e
from pith.services import codebooks, coder, exports, views
from tests.fixtures import keep_release
from tests.fixtures.keep_release import NEW_TEXTS, codes, described
from tests.safety.probing import assert_sound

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
