"""The Assistant page."""

from benchmarks.chat_server import MODEL
from pith.jobs import queue
from pith.server import password
from pith.workspace.coding import views
from pith.workspace.data import connections
from tests.assistants import KEY
from tests.pages.driving import Tab
from tests.probing import work_off


def finish(tab):
    work_off(queue.ASSISTANT_QUEUE)
    tab.wait()


def test_a_connection_is_stored_only_once_it_works(trained, chat):
    tab = Tab("assistant")
    tab.fill("Address", chat.url)
    tab.fill("Key", "wrong")
    tab.press("List the models")
    assert "did not accept the key" in tab.says()
    tab.fill("Key", KEY)
    tab.press("List the models")
    assert not connections.current()
    tab.select("Model", MODEL)
    tab.press("Test and save")
    assert connections.current().key == KEY
    assert f"{MODEL} at 127.0.0.1" in tab.says()
    assert not tab.typed("Key")
    assert not any(asked.data for asked in chat.asked)
    tab.press("Disconnect")
    assert not connections.current()


def test_with_a_sign_in_there_is_no_box_for_an_address(trained, monkeypatch):
    monkeypatch.setenv(password.VARIABLE, "correct horse battery")
    tab = Tab("assistant")
    assert not tab.text_input
    assert "PITH_ASSISTANT_URL" in tab.says()


def test_a_proposal_is_seen_before_it_applies_and_is_undone_in_one_step(trained, assistant):
    tab = Tab("assistant")
    tab.press("Draft the frame")
    assert "will get the question" in tab.says()
    assert len(tab.texts("pith-quote")) == 3
    assert not assistant.asked
    tab.press("Send")
    finish(tab)
    assert "The app and staff" in tab.says()
    assert "would be deleted" in tab.says()
    assert not views.of_run(1).codebook.edits
    tab.press("Use this proposal")
    finish(tab)
    assert views.of_run(1).coding.named("Mouldy bananas")
    tab.press("Undo its last change")
    assert not views.of_run(1).codebook.edits
    assert "were sent to the language model" in tab.says()


def test_coding_is_cancelled_resumed_and_shown_as_model_labelled(trained, assistant):
    tab = Tab("assistant")
    tab.press("Code answers")
    tab.enter_number("Answers to code", 40)
    assert "up to 40 answers" in tab.says()
    tab.press("Send")
    tab.press("Cancel")
    finish(tab)
    assert not assistant.asked
    tab.press("Resume")
    finish(tab)
    assert "It coded 40 answers" in tab.says()
    tab.open("review", show="All")
    cards = tab.component("review-screen")["cards"]
    marks = [(a["row"], "Model-labelled" in a["about"]) for card in cards for a in card["answers"]]
    assert marks == [(row, views.of_run(1).coding.by_model[row]) for row, _ in marks]
    assert any(is_marked for _, is_marked in marks)
