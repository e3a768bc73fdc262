"""A real file in another language, with a real worker, which has to fetch its encoder."""

import os
import shutil
from collections import Counter
from unittest import mock

from pith.engine.encoders.files import MULTILINGUAL
from pith.jobs import queue
from pith.jobs.supervisor import Supervisor
from pith.workspace.coding import views
from tests.pages.driving import PATIENCE, Tab, rows_of
from tests.probing import until


def test_a_german_file_from_an_empty_model_cache_to_its_map_and_export(shared, tmp_path):
    tab = Tab("data")
    tab.upload("CSV", shared / "field" / "konstanz-complaints.csv")
    tab.press("Find topics")
    (job,) = queue.listed()
    with mock.patch.dict(os.environ, HF_HUB_CACHE=str(tmp_path / "hub")), Supervisor():
        until(lambda: not queue.get(job.id).is_active, seconds=3 * PATIENCE, pause=1)
    shutil.rmtree(tmp_path / "hub")
    tab.wait()
    tab.press("See the topics")
    assert views.of_run(1).record.info.encoder == MULTILINGUAL
    assert tab.component("quotes")["quotes"]
    tab.open("map")
    assert "in a quick layout" in tab.says()
    assert tab.figure("map-of-words")["layout"]["annotations"]
    tab.open("export")
    coded = rows_of(tab.download("Download CSV"))
    lights = Counter(row["topic"] for row in coded if "beleuchtung" in row["Kategorie"].lower())
    assert len(coded) == 3695
    assert lights.most_common(1)[0][1] > 0.6 * lights.total() > 100
