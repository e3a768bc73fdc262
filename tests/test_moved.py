"""Every name that a release let programs import is still there, and takes the same arguments."""

import inspect
import io
import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from pith import moved
from pith.workspace import datasets
from tests.fixtures.keep_files import ROOT, parameters

RELEASED = [
    pytest.param(module, names, id=module)
    for path in sorted((Path(__file__).parent / "fixtures").glob("release-*/names.json"))
    for module, names in json.loads(path.read_text(encoding="utf-8")).items()
]


def fault(module, name, released):
    *owners, last = name.split(".")
    try:
        owner = reduce(getattr, owners, module)
        if last in getattr(owner, "__dataclass_fields__", ()):
            return None
        thing = getattr(owner, last)
    except AttributeError:
        return "is gone"
    if released is None:
        return None
    now = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    added = [p.name for p in now if p.name not in released and p.default is p.empty]
    by_position = [p.name for p in now if p.kind < p.KEYWORD_ONLY][: len(released)]
    if (
        added
        or set(released) - {p.name for p in now}
        or released[: len(by_position)] != by_position
    ):
        return f"took {released}, and takes {parameters(thing)}"
    return None


@pytest.mark.parametrize(("module", "names"), RELEASED)
def test_a_released_module_has_its_names(module, names):
    found = import_module(module)
    faults = {name: fault(found, name, released) for name, released in names.items()}
    assert not {name: why for name, why in faults.items() if why}


def test_every_entry_of_the_table_leads_somewhere():
    for target in " ".join(moved.MOVED.values()).split():
        module, _, name = target.partition(":")
        home = import_module(f"pith.{module}")
        assert home.__file__
        assert not name or name.partition(".")[0] in vars(home)


def test_an_old_path_reaches_the_very_same_object(monkeypatch):
    from pith.services import datasets as old

    assert old.Dataset is datasets.Dataset
    monkeypatch.setattr(old, "CHUNK_ROWS", 7)
    assert datasets.CHUNK_ROWS == 7
    monkeypatch.undo()
    assert old.CHUNK_ROWS == datasets.CHUNK_ROWS == 10_000
    with pytest.raises(ImportError):
        from pith.services.datasets import nothing_of_the_kind  # noqa: F401


def test_a_view_is_still_made_and_recognised_by_its_old_name():
    from pith.services.views import View

    for streams in (False, True):
        view = View(None, 1, 2, 3, 4, 5, None, True, None, streams=streams)
        assert isinstance(view, View)
        assert (view.streams, view.run_id, view.streaming().streams) == (streams, 2, True)
    subclass = type("Own", (View,), {})
    own = subclass(None, 1, 2, 3, 4, 5, None, True, None)
    assert (type(own), own.run_id) == (subclass, 2)


def test_every_form_of_import_works_in_a_fresh_program():
    program = """
import pith.services.access.guard
from pith.engine.analysis.intervals import *
from pith.engine import codebook_file
from pith.engine.errors import is_full_card
print(pith.services.access.guard.Guard.__module__, ALPHA, codebook_file.SUFFIX)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["pith.server.guard", "0.05", ".pith"], done.stderr


def test_an_old_module_does_not_hide_the_function_of_its_name():
    import_module("pith.engine.tables.write_csv")
    from pith.engine.tables import write_csv

    write_csv(sink := io.BytesIO(), ["name"], [], for_spreadsheets=False)
    assert sink.getvalue() == b"name\n"
