"""However Pith is started, it serves only its owner unless there is a sign-in."""

import json
import os
import re
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from benchmarks import generated
from pith.engine.errors import InputError
from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.server import owner
from pith.workspace.data import datasets
from pith.workspace.home import encoders_folder
from tests.browser.driving import ROOT, free_port
from tests.generated import write_survey
from tests.probing import pith, until

# Pith does not take this spelling for loopback, but the system does: a test that fails exposes
# nothing.
ELSEWHERE = "127.1"


@contextmanager
def started(*command, **options):
    with subprocess.Popen([sys.executable, "-m", *command], cwd=ROOT, **options) as server:
        try:
            yield server
        finally:
            server.terminate()


def status(port, route="topics", **headers):
    request = urllib.request.Request(f"http://127.0.0.1:{port}/{route}", headers=headers)
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())  # a new one
    try:
        with browser.open(request, timeout=60) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return None


@pytest.mark.parametrize("how", ["serve", "flag", "variable"])
def test_another_address_is_refused_without_a_sign_in(how):
    port = free_port()
    run = ["run", "app.py", "--server.headless", "true", "--server.port", port]
    if how == "serve":
        result = pith("serve", "--host", ELSEWHERE, "--port", port)
    elif how == "flag":
        result = pith(*run, "--server.address", ELSEWHERE, module="streamlit")
    else:
        result = pith(*run, module="streamlit", STREAMLIT_SERVER_ADDRESS=ELSEWHERE)
    assert result.returncode == 2
    assert "pith password" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_provider_that_would_let_everyone_in_is_refused(tmp_path):
    secrets = tmp_path / "secrets.toml"
    keys = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
    secrets.write_text("[auth]\n" + "".join(f'{key} = "{"x" * 32}"\n' for key in keys))
    result = pith("serve", "--port", free_port(), STREAMLIT_SECRETS_FILES=str(secrets))
    assert result.returncode == 2
    assert "who may enter" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in for a browser is a shell script")
def test_the_link_is_printed_and_the_browser_is_given_one_for_a_single_use(tmp_path):
    browser, given, port = tmp_path / "browser", tmp_path / "given", free_port()
    browser.write_text(f'#!/bin/sh\necho "$@" > {given}.part; mv {given}.part {given}\n')
    browser.chmod(0o700)
    desktop = {**os.environ, "BROWSER": str(browser), "DISPLAY": "none"}
    options = {"env": desktop, "stdout": subprocess.PIPE, "text": True}
    with started("pith", "serve", f"--port={port}", **options) as server:
        until(given.exists)
        opened, printed = (
            line.strip().rpartition(f"http://127.0.0.1:{port}/")[2]
            for line in (given.read_text(), server.stdout.readline())
        )
        assert owner.token() not in opened
        assert [status(port, link) for link in ("", opened, opened)] == [401, 200, 401]
        assert [status(port, link) for link in (printed, printed, "_stcore/health")] == [200] * 3


def test_the_guard_stands_under_another_server_too():
    port = free_port()
    flags = ["--host=127.0.0.1", f"--port={port}", "--no-access-log"]
    with started("uvicorn", "app:app", *flags, stdout=subprocess.PIPE, text=True) as server:
        assert until(lambda: status(port)) == 401
        (ending,) = re.findall(r"/(\?\S+)", server.stdout.readline())
        assert status(port, ending) == 200
        assert status(port, Host="other.example") == 403
        assert status(port, **{"X-Forwarded-For": "192.0.2.7"}) == 403
        assert pith("password", given="a long password\n").returncode == 0
        assert status(port) == status(port, Host="other.example") == 401


def test_a_page_will_not_run_without_the_app(capfd):
    port = free_port()
    flags = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    with started(
        "streamlit", "run", "pages/topics.py", *flags, "--server.scriptHealthCheckEnabled=1"
    ):
        until(lambda: status(port, "_stcore/health") == 200)
        assert status(port, "_stcore/script-health-check") == 503
    assert "cannot be served alone" in "".join(capfd.readouterr())


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = pith("serve", "--port", taken.getsockname()[1])
    assert (result.returncode, "in use" in result.stderr) == (2, True)


def test_a_job_from_the_app_can_name_no_path(tmp_path):
    path = write_survey(tmp_path / "survey.csv", 60)
    dataset = datasets.add(datasets.read(path, path.name))
    for name in (str(tmp_path), "..", "../encoders", "~", "someone/some-model"):
        for recipe in (Recipe(encoder=name), Recipe(word_vectors=name)):
            with pytest.raises(InputError, match="not on offer"):
                queue.start_training(dataset, dataset.text_column, recipe)
    assert not queue.listed()


@pytest.mark.parametrize("where", ["modules.json", "config.json"])
def test_an_encoder_that_brings_code_is_refused_and_the_code_is_not_run(tmp_path, where):
    from pith.engine.encoders.sentence import SentenceEncoder

    folder = generated.encoder(encoders_folder() / "custom", width=16, depth=1, heads=2)
    mark = tmp_path / "ran"
    (folder / "custom.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Own: pass\n")
    described = json.loads((folder / where).read_text())
    if where == "modules.json":
        described[0]["type"] = "custom.Own"
    else:
        classes = dict.fromkeys(("AutoConfig", "AutoModel"), "custom.Own")
        described |= {"model_type": "custom", "auto_map": classes}
    (folder / where).write_text(json.dumps(described))
    with pytest.raises(InputError, match="could not be loaded"):
        SentenceEncoder(folder).embed(["a text"])
    assert not mark.exists()


def test_onnx_runtime_keeps_no_events_to_send(tmp_path):
    """Its uploader is native code, which the watch on Python's sockets would not see."""
    user = tmp_path / "user"
    user.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    code = "import os, pith.engine.encoders.bert_int8; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    command = [sys.executable, "-c", code]
    said = subprocess.check_output(command, cwd=ROOT, env={**environment, "HOME": str(user)})
    assert (said.strip(), list(user.iterdir())) == (b"1", [])
