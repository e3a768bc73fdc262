import pytest

from pith.workspace.coding import views
from tests.conftest import copy_home


@pytest.fixture(autouse=True)
def _no_processes(coder_in_process):
    """Nor does any job start, until a test calls `work_off`."""


@pytest.fixture
def view_of(families, home):
    """The view of a model's run, in this test's copy of the families' data folder."""
    copy_home(families.home, home)
    return lambda model: views.of_run(families.runs[model])


@pytest.fixture
def view(view_of):
    return view_of("crntm-gd")
