"""A researcher's job: two questions of an SPSS file, a base, a weight, a table, drivers, slides."""

import io

import pyreadstat
from playwright.sync_api import expect
from pptx import Presentation

from pith.engine.sentiment import Tone
from pith.jobs import queue
from pith.workspace.coding import views
from tests.browser.driving import download, open_page, press, select, settle, upload, visit
from tests.generated import fit, without_a_map_job
from tests.surveys import write_tracker


def take_back_jobs():
    """Each one's column, further columns and topics. Other journeys wait for a worker."""
    jobs = queue.listed()
    for job in jobs:
        queue.cancel(job.id)
        queue.dismiss(job.id)
    asked = [job.request for job in jobs]
    return sorted(
        (r["text_column"], r.get("further_columns"), r["recipe"]["topics"]) for r in asked
    )


def test_from_a_tracker_to_its_slides(window, page, server, tmp_path):
    path = write_tracker(tmp_path / "tracker.sav")
    visit(page, server.url)
    expect(page.get_by_role("link", name="Drivers")).to_have_count(0)
    upload(page, path)
    select(page, "Column with the texts", "Q9")
    page.get_by_text("Q10 · Likes").first.click()
    settle(page)
    press(page, "Find topics")
    expect(page.locator("h1").first).to_contain_text("Train")
    assert take_back_jobs() == [(5, None, None), (6, None, None)]
    open_page(page, "Data")
    press(page, "Choose settings first")
    expect(page.locator("h1").first).to_contain_text("Train")
    page.get_by_role("spinbutton", name="Or exactly").fill("4")
    press(page, "Find topics")
    assert take_back_jobs() == [(5, None, 4), (6, None, 4)]
    page.get_by_text("One codebook for all").click()
    press(page, "Find topics")
    assert take_back_jobs() == [(5, [6], 4)]
    for question in ("Dislikes", "Likes"):
        without_a_map_job(fit(path, question, model="lda", settings={"epochs": 2}).run_id)

    open_page(page, "Topics")
    select(page, "Question", "Dislikes")
    expect(page.get_by_text("140 of 420 gave no reason")).to_be_visible()
    other = window.new_page()
    visit(other, f"{server.url}/tables")
    press(page, "of everyone asked")
    expect(page.get_by_text("Don't know", exact=True)).to_be_visible()
    press(other, "Base:")
    select(other, "Weight", "wt")
    expect(other.get_by_role("button", name="Base: everyone asked, weighted")).to_be_visible()
    assert {(own.setup.base, own.setup.weight) for own in views.listed()} == {("all", 7)}

    page.get_by_role("radio", name="By theme").click()  # reruns pass while the switch is closed
    settle(page)
    press(page, "Base:")
    expect(page.get_by_role("radio", name="Everyone asked")).to_be_checked()
    page.keyboard.press("Escape")
    open_page(page, "Tables")
    for text in ("=Acme <b>", "Effective base", "Nothing"):
        expect(page.locator(".crosstab").get_by_text(text)).to_be_visible()
    select(other, "Weight", "None")
    assert views.get(1).setup.weight is None
    open_page(page, "Drivers")
    select(page, "Score", "Q8")
    page.get_by_text("Read as NPS").click()
    expect(page.get_by_text("Likelihood to recommend: NPS")).to_be_visible()
    open_page(page, "Topics")
    press(page, "Sentiment")
    page.get_by_text("Dislikes, or what to improve").click()
    expect(page.get_by_text("Net sentiment")).to_be_visible()
    page.keyboard.press("Escape")
    open_page(page, "Tables")
    page.get_by_text("By sentiment").click()
    settle(page)
    open_page(page, "Drivers")
    expect(page.get_by_label("By sentiment").and_(page.locator("input"))).to_be_checked()
    open_page(page, "Review")
    expect(page.locator(".pith-review .tone").first).to_be_visible()
    praise = page.get_by_role("button", name="Sentiment: positive")
    before = praise.count()
    page.get_by_role("button", name="Sentiment: negative").first.click()
    expect(praise).to_have_count(before + 1)
    expect(page.locator(".pith-review")).to_have_attribute("data-unsaved", "0")
    assert set(views.get(1).coding.toned.data) == {Tone.POSITIVE}
    open_page(page, "Export")
    slides = Presentation(io.BytesIO(download(page, "Download slides"))).slides
    assert {"Dislikes", "Likes", "What goes with the score"} <= {
        s.shapes.title.text for s in slides
    }
    values = pyreadstat.read_sav(io.BytesIO(download(page, "Download SPSS")))[0]
    assert {"Q9", "Q9_topic_1", "Q9_tone_1", "Q10_topic_1"} <= set(values)
