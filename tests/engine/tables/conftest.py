import pickle

import pytest

from pith.engine.tables.read import parquet, spss, workbook


@pytest.fixture(autouse=True, scope="module")
def _read_in_this_process(request):
    """A child for each of hundreds of files would take minutes. Tests of limits keep theirs."""

    def unconfined(memory, items):
        for item in pickle.loads(pickle.dumps(items))():
            yield pickle.loads(pickle.dumps(item))

    with pytest.MonkeyPatch.context() as patch:
        for reader in (
            () if getattr(request.module, "CONFINED", False) else (parquet, spss, workbook)
        ):
            patch.setattr(reader, "confined", unconfined)
        yield
