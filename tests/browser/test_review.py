"""From a draft to a measured coding, on the keyboard."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from pith.engine.codebook import edits as e
from pith.workspace.coding import codebooks, views
from pith.workspace.review import checks, reviews
from tests.browser.driving import download, open_page, press, saved, select, visit
from tests.browser.test_two_tabs import view as view
from tests.generated import AWKWARD, THEMES, without_a_map_job
from tests.probing import until
from tests.workspace.reading import rows_by_id

NEW = "<b>Fresh</b> **x**"


def texts(page):
    saved(page)
    return page.locator(".pith-review .text").all_text_contents()


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def add(page, name):
    keys(page, "a")
    page.keyboard.type(name)
    keys(page, "Enter")


def is_fruit(text):
    return bool(set(text.split()) & set(THEMES["fruit"].split()))


def code_screen(page):
    """As a reviewer who wants a topic of their own on every answer about fruit."""
    cards = page.locator(".pith-review .answer")
    for place, text in enumerate(texts(page)):
        has = cards.nth(place).get_by_role("button", name=NEW, pressed=True).count()
        if is_fruit(text) and not has:
            add(page, NEW)
        keys(page, "ArrowDown")
    keys(page, "Shift+Enter")
    saved(page)


def without_tones(view):
    """A review also confirms the sentiments on show."""
    return [edit for edit in codebooks.current(view.run_id).edits if not isinstance(edit, e.Toned)]


def test_review_learn_check_and_export(explored, view, page):
    without_a_map_job(view.run_id)
    outside = []
    page.on("request", lambda r: outside.append(r.url) if explored.url not in r.url else None)
    visit(page, f"{explored.url}/topics?run={view.run_id}")
    page.get_by_role("link", name="Accuracy unknown").click()
    expect(page.get_by_text(checks.UNKNOWN)).to_be_visible()
    page.get_by_role("radio", name="Doubtful").click()
    status = page.locator(".pith-review [role=status]")
    expect(status).to_contain_text("of 298 answers coded", timeout=90_000)
    first = texts(page)
    assert len(set(first)) == 10
    assert any(AWKWARD[2] in text for text in first)
    expect(page.locator(".pith-review mark").first).to_be_visible()

    keys(page, "Enter", "1", "Enter", "0", "x")  # faster than any rerun
    saved(page)
    confirmed, removed, _, _, none, dismissed = without_tones(view)
    (row, *_) = np.flatnonzero(view.predictions.hashes == confirmed.texts[0])
    shown = tuple(view.coding.ids[view.coding.members[[row]].indices])
    assert shown and (confirmed.topics, none.topics) == ((shown,), ((6,),))
    assert (type(removed), type(dismissed)) == (e.Review, e.Dismiss)
    keys(page, "Shift+Enter", *"ax0", "Enter")  # typed ahead, for answers not yet seen
    assert not set(texts(page)) & set(first)
    page.wait_for_timeout(700)
    assert len(without_tones(view)) == 7
    keys(page, *"zzzzz")
    assert texts(page) == first
    assert not codebooks.current(view.run_id).edits

    for _ in range(3):
        code_screen(page)
    page.keyboard.press("l")
    until(lambda: not reviews.has_to_learn(codebooks.current(view.run_id).edits), "no learning")
    expect(page.get_by_text(re.compile("Learned from 30 reviewed answers"))).to_be_visible()
    fruit = {row for row, text in enumerate(view.texts(range(297))) if is_fruit(text)}
    found = rows_by_id(views.get(view.id).coding)[7]
    assert len(found & fruit) > 0.8 * len(found | fruit)

    select(page, "Topic", NEW)
    expect(page.locator(".pith-heading")).to_have_text(f"Are these 20 all about “{NEW}”?")
    page.locator(".pith-review").get_by_role("button", name=NEW).first.click()
    saved(page)
    assert codebooks.current(view.run_id).edits[-1].how == "untag"

    page.get_by_role("radio", name="Check").click()
    press(page, "Draw them at random")
    for done in (0, 10, 20):
        expect(status).to_have_text(f"{done} of 100 checked")
        drawn = texts(page)
        expect(page.locator(".pith-review :is(mark, .chip.on, .tone)")).to_have_count(0)
        keys(page, "Enter", "Shift+Enter")  # there is nothing to confirm
        for place in range(len(drawn)):
            keys(page, "1", *"s" * (done + place == 0), "Enter")
        saved(page)
    page.get_by_text("Show the result so far").click()
    found = checks.measured(views.get(view.id))
    verdict = found.verdict
    assert verdict.startswith("By a check of 30 answers drawn at random")
    assert found.tones_checked <= 1
    expect(page.locator(".pith-heading").first).to_have_text(verdict)
    open_page(page, "Export")
    book = io.BytesIO(download(page, "Download Excel"))
    said = pd.read_excel(book, "Accuracy", engine="calamine")["name"][0]
    assert said == f"{verdict} {found.on_sentiment}".strip()
    assert not outside


def test_two_colleagues_review_one_file_at_once(explored, view, page, window):
    tabs = page, window.new_page()
    for tab in tabs:
        visit(tab, f"{explored.url}/review?run={view.run_id}&show=Doubtful")
        expect(tab.locator(".pith-review .answer")).to_have_count(10, timeout=90_000)
    first, second = map(texts, tabs)
    assert not set(first) & set(second)
    clashing = view.readable(np.arange(view.dataset.rows)).index(first[1])
    codebooks.commit(view.codebook, reviews.review(view, {clashing: []}))
    keys(page, "Enter", "Enter", "0")
    expect(page.get_by_text("has just been coded in another tab")).to_be_visible()
    for place in (1, 2):
        given = page.locator(".pith-review .answer").nth(place).locator(".on")
        expect(given).to_have_text([re.compile("Other")])
    keys(tabs[1], "x")
    saved(tabs[1])
    keys(page, "z")
    saved(page)
    kinds = [
        (type(edit), len(edit.texts)) for edit in without_tones(view) if isinstance(edit, e.Manual)
    ]
    assert kinds == [(e.Review, 1), (e.Review, 1), (e.Review, 0), (e.Dismiss, 1)]
