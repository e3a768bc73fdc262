import pytest

from pith.workspace.coding import codebooks, views
from tests.generated import apply, fit, write_survey


@pytest.fixture(scope="package")
def exported(made_once):
    """A survey, and the saved codebook of a run on it. Training once keeps these tests quick."""

    def make(folder):
        run_id = fit(write_survey(folder / "survey.csv")).run_id
        (folder / "saved.pith").write_bytes(codebooks.to_file(codebooks.current(run_id)))

    folder = made_once("exported", make)
    return folder / "survey.csv", (folder / "saved.pith").read_bytes()


@pytest.fixture
def view(exported):
    """That run's coding of the survey, in this test's own data folder."""
    survey, saved = exported
    return apply(codebooks.from_file(saved), survey)


@pytest.fixture
def edit():
    """Make an edit, and return the view as it then stands."""

    def make(view, change):
        codebooks.commit(view.codebook, [change])
        return views.get(view.id)

    return make
