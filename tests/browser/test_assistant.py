"""A language model is connected, and its job is followed, killed and resumed."""

import threading

from playwright.sync_api import expect

from benchmarks.chat_server import MODEL
from tests import assistants
from tests.browser.driving import Server, open_page, press, select, visit
from tests.probing import Probe, until


def test_connect_code_cancel_and_resume(trained, chat, page, tmp_path, capfd):
    going_on, probe = threading.Event(), Probe(tmp_path)

    def stalls_after_the_trial(asked):
        if len(asked.data.get("answers", ())) > 1:
            going_on.wait(60)
        return assistants.capable(asked)

    chat.reply = stalls_after_the_trial
    with Server(trained, **probe.environment) as server:
        visit(page, f"{server.url}/assistant")
        page.get_by_role("textbox", name="Address").fill(chat.url)
        page.get_by_label("Key", exact=True).fill(chat.key)
        press(page, "List the models")
        select(page, "Model", MODEL)
        press(page, "Test and save")

        press(page, "Code answers")
        expect(page.get_by_role("dialog")).to_contain_text("will get the question")
        assert not assistants.sent(chat)
        press(page, "Send")
        until(lambda: len(assistants.sent(chat)) > 8)
        press(page, "Cancel")
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        going_on.set()
        press(page, "Resume")
        expect(page.get_by_text("Pith has learned from these")).to_be_visible(timeout=120_000)
        assert sum(len(asked.data.get("answers", ())) == 1 for asked in chat.asked) == 8

        open_page(page, "Topics")
        expect(page.get_by_text("model-labelled").first).to_be_visible()
        assert probe.outside_requests(server) == []
    assert chat.key not in "".join(capfd.readouterr())
