"""The assistant on the command line: consent, the key, and each task."""

import io
import json
import sys
import zipfile

import pytest
from pptx import Presentation

from benchmarks.chat_server import MODEL, ChatServer
from pith.engine.assistant.connection import Connection
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.jobs import assisting, queue
from pith.server import password
from pith.workspace.analysis import findings, model_wording
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import connections, datasets
from pith.workspace.home import database
from tests import assistants
from tests.assistants import KEY
from tests.generated import TEXT_COLUMN, THEMES, answers
from tests.probing import work_off

FIT = ("fit", "survey.csv", "--encoder=corpus", "--topics=5")


def names(run_id=1):
    return sorted(topic.name for topic in views.of_run(run_id).coding.topics)


def deck_text(path):
    shapes = (shape for slide in Presentation(path).slides for shape in slide.shapes)
    return " ".join(shape.text_frame.text for shape in shapes if shape.has_text_frame)


def test_without_a_flag_nothing_is_sent_and_the_client_is_not_even_opened(
    pith, assistant, monkeypatch
):
    monkeypatch.setitem(sys.modules, "pith.engine.assistant.client", None)
    pith(*FIT)
    for command in (("apply", 1, "survey.csv"), ("findings", 1), ("doctor",)):
        pith(*command)
    pith("export", 1, "--out=deck", "--format=pptx")
    assert "anguage model" not in deck_text("deck/report.pptx")
    assert not assistant.asked


def test_with_no_assistant_set_no_socket_is_opened(pith, trained, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it connected"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "No assistant is set" in pith("assist", 1, "--names", "--yes", status=2).err
    assert "No assistant is set" in pith(*FIT, "--assistant", "--yes", status=2).err
    pith(*FIT, "--out=results")


def test_nothing_leaves_without_consent(pith, trained, assistant, monkeypatch):
    told = pith("assist", 1, "--code=50", status=2).err
    assert f"127.0.0.1:{assistant.server_port}, on this machine, will get" in told
    assert all(words in told for words in ("up to 50 answers", "tokens", "--yes"))
    assert sum(bool(assistants.themes_of(line)) for line in told.splitlines()) >= 3
    pith(*FIT, "--assistant", status=2)
    assert len(runs.listed()) == 1

    monkeypatch.setattr(sys, "stdin", typed := io.StringIO("n\ny\nn\n"))
    typed.isatty = lambda: True
    assert "Nothing was sent" in pith("assist", 1, "--names", status=2).err
    assert not assistant.asked
    before = names()
    assert "The price" in pith("assist", 1, "--names").err
    assert names() == before


@pytest.mark.parametrize(("name", "words"), [("KEY", "the key"), ("MODEL", "no model wrong")])
def test_a_wrong_setting_is_one_line_and_stores_nothing(pith, assistant, monkeypatch, name, words):
    monkeypatch.setenv(f"PITH_ASSISTANT_{name}", "wrong")
    (line,) = pith(*FIT, "--assistant", "--yes", status=2).err.splitlines()
    assert words in line
    assert not runs.listed()


def test_fit_drafts_and_codes_and_sends_no_other_column(pith, assistant, tmp_path, home):
    rows = [
        f"Zanzibar{n % 3},{text} ring 020 7946 0{n:03} or jo{n}@x.org"
        for n, (_, text) in enumerate(answers(200))
    ]
    (tmp_path / "survey.csv").write_text("\n".join([f"town,{TEXT_COLUMN}", *rows]))
    noise = [f"--ignore={words}" for words in ("ring", "or")]
    told = pith(*FIT, *noise, "--assistant", "--yes", "--out=results").err
    assert "To be deleted: " in told
    assert names() == ["Mouldy bananas", "The app and staff", "The delivery", "The price"]
    assert len(codebooks.history(1)) == 2
    sent = json.dumps([asked.body for asked in assistant.asked])
    assert TEXT_COLUMN in sent
    assert not any(words in sent for words in ("Zanzibar", "town", "x.org", "7946"))
    (record,) = json.loads((tmp_path / "results/run.json").read_text())["sent_to_assistant"]
    assert record["requests"] == sum(bool(asked.data) for asked in assistant.asked)

    pith("export", 1, "--out=results", "--format=pptx")
    method = deck_text("results/report.pptx")
    assert f"were sent to the language model {MODEL} at 127.0.0.1" in method
    assert "are model-labelled" in method

    pith("backup", "copy.db")
    pith("codebook", "save", 1, "saved.pith")
    with zipfile.ZipFile("results/report.pptx") as deck:
        written = [deck.read(name) for name in deck.namelist()]
    written += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in data for data in written)
    assert KEY not in told

    for _ in range(2):
        pith("assist", 1, "--undo")
    assert not views.of_run(1).codebook.edits
    pith("assist", 1, "--undo", status=2)


def test_a_model_that_fails_leaves_the_run_as_it_would_have_been(pith, assistant, tmp_path):
    assistant.reply = lambda asked: {"answers": []}
    told = pith(*FIT, "--assistant", "--yes", "--out=with").err
    assert "The assistant stopped" in told
    pith(*FIT, "--out=without")
    assert (tmp_path / "with/codes.csv").read_bytes() == (
        tmp_path / "without/codes.csv"
    ).read_bytes()


def test_names_move_no_answer_even_if_they_clash(pith, trained, assistant):
    view = views.of_run(1)
    by_theme = {assistants.themes_of(t.name.lower())[0]: t for t in view.coding.topics}
    codebooks.commit(view.codebook, [e.Rename(by_theme["fruit"].id, "Just fruit")])

    def clashing(asked):
        reply = assistants.capable(asked)
        for topic in reply.get("topics", ()):
            topic["name"] = {"The staff": "Just fruit", "The price": "Other"}.get(
                topic["name"], topic["name"]
            )
        return reply

    assistant.reply = clashing
    pith("assist", 1, "--names", "--yes")
    after = views.of_run(1)
    assert (after.coding.members != view.coding.members).nnz == 0
    assert not after.coding.other
    assert {by_theme["staff"].name, "The app", "The delivery"} < set(names())
    assert sorted(topic.net for topic in after.coding.topics) == ["", "", *["Service"] * 3]


def test_summaries_lapse_with_their_topic_and_go_with_their_file(pith, trained, assistant, home):
    def inventive(asked):
        reply = assistants.capable(asked)
        return (
            {"sentences": ["Nine in ten agree.", reply["sentences"][1]]}
            if "figures" in asked.data
            else reply
        )

    assistant.reply = inventive
    told = pith("assist", 1, "--summaries", "--yes").out
    assert "Discarded 5 sentences" in told
    assert told.count("People say") == len(THEMES)
    pith("export", 1, "--out=report", "--format=html")
    assert (home.parent / "report/report.html").read_text().count("People say") == len(THEMES)

    view = views.of_run(1)
    codebooks.commit(view.codebook, [e.Merge(1, (2,), view.coding.topics[0].name)])
    assert [bool(model_wording.summary(views.of_run(1), k)) for k in range(4)] == [0, 1, 1, 1]
    assert b"People say" not in codebooks.to_file(codebooks.current(1))
    datasets.delete(view.dataset_id)
    database().empty_log()
    assert b"People say" not in (home / "pith.db").read_bytes()


def test_findings_are_reworded_without_their_groups_and_only_while_they_hold(pith, assistant):
    pith(*FIT)
    before = json.loads(pith("findings", 1, "--json").out)
    assert any("(theme)" in finding["sentence"] for finding in before)
    pith("assist", 1, "--findings", "--yes")
    assert "(theme)" not in json.dumps([asked.body for asked in assistant.asked])
    assert not assistants.sent(assistant)
    after = json.loads(pith("findings", 1, "--json").out)
    assert [f["sentence"] for f in after] == [f"In short: {f['sentence']}" for f in before]
    assert {finding["worded_by"] for finding in after} == {"language model"}

    first, second, *_ = findings.of([views.of_run(1)]).shown
    findings.reword(first, "My own words")
    findings.reword(second, "")
    now = {finding.key: finding for finding in findings.of([views.of_run(1)]).shown}
    assert (now[first.key].sentence, now[second.key].sentence) == ("My own words", second.original)
    findings.forget(first)
    other_base = json.loads(pith("findings", 1, "--json", "--base=all").out)
    assert not any("gave a reason" in finding["sentence"] for finding in other_base)
    pith("assist", 1, "--findings", "--undo")
    assert json.loads(pith("findings", 1, "--json").out) == before


def test_a_key_goes_only_to_the_address_that_it_was_given_for(chat, home, monkeypatch):
    connections.store(Connection(chat.url, MODEL, KEY))
    assert connections.current() == Connection(chat.url, MODEL, KEY)
    assert sys.platform == "win32" or (home / "assistant.json").stat().st_mode & 0o077 == 0
    other = "http://localhost:1/v1"
    assert connections.typed(chat.url + "/", MODEL, "", is_shared=False).key == KEY
    assert not connections.typed(other, MODEL, "", is_shared=False).key

    monkeypatch.setenv(connections.KEY, "of no address")
    assert connections.current().key == KEY
    assert not connections.typed(other, MODEL, "", is_shared=False).key
    monkeypatch.setenv(connections.URL, other)
    assert connections.current() == Connection(other, "", "of no address")
    monkeypatch.delenv(connections.KEY)
    assert connections.current() == Connection(other)


def test_with_a_sign_in_only_the_environment_sets_the_address(pith, trained, chat, monkeypatch):
    connections.store(Connection(chat.url, MODEL, KEY))
    monkeypatch.setenv(password.VARIABLE, "correct horse battery")
    assert "No assistant is set" in pith("assist", 1, "--names", "--yes", status=2).err
    with pytest.raises(InputError, match="sign-in"):
        connections.typed(chat.url, MODEL, "", is_shared=True)
    assert not chat.asked


def test_a_job_sends_only_to_the_host_that_was_agreed_to(trained, assistant, monkeypatch):
    job = assisting.start(views.of_run(1), assisting.Request("code", assistant.url, MODEL, 20))
    with ChatServer(assistants.capable) as other:
        monkeypatch.setenv(connections.URL, other.url)
        work_off(queue.ASSISTANT_QUEUE)
    assert "address has changed" in queue.get(job).error
    assert not other.asked + assistant.asked
