"""The protocol and the guard, against a real server. It runs only if one is named:

llama-server -m SmolLM2-135M-Instruct.gguf --port 8811 &
PITH_TEST_ASSISTANT=http://127.0.0.1:8811/v1 python3 run.py test tests/test_real_assistant.py
"""

import os

import pytest

from pith.engine.assistant.connection import Connection
from pith.engine.assistant.prompts import BadReplyError
from pith.jobs import assisting
from pith.workspace.coding import views
from pith.workspace.data import connections
from pith.workspace.review import model_codes

URL = os.environ.get("PITH_TEST_ASSISTANT", "")
pytestmark = pytest.mark.skipif(not URL, reason="PITH_TEST_ASSISTANT names no server")


@pytest.fixture
def connection(monkeypatch):
    model = assisting.models(Connection(URL))[0]
    monkeypatch.setenv(connections.URL, URL)
    monkeypatch.setenv(connections.MODEL, model)
    return connections.current()


def test_the_server_keeps_to_the_schema_and_refuses_what_is_too_long(trained, connection):
    from pith.engine.assistant.client import Server

    task, server = model_codes.task(views.of_run(1)), Server(connection)
    (mentions,) = task.results(["late parcel"], server.ask(task.prompt(["late parcel"])))
    assert set(mentions) <= {topic.name for topic in task.topics}
    with pytest.raises(BadReplyError, match="context"):
        server.ask(task.prompt(["late parcel " * 100_000]))


def test_a_small_model_does_not_get_past_the_trial(pith, trained, connection):
    assert "Nothing was changed" in pith("assist", 1, "--code=30", "--yes", status=2).err
    assert not views.of_run(1).codebook.edits
