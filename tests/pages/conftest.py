"""No job starts here, until a test calls `probing.work_off`."""

import pytest

from pith.workspace.coding import views
from tests.conftest import copy_home


@pytest.fixture
def view_of(families, home):
    """The view of a model's run, in this test's copy of the families' data folder."""
    copy_home(families.home, home)
    return lambda model: views.of_run(families.runs[model])


@pytest.fixture
def view(view_of):
    return view_of("crntm-gd")
