"""What of a researcher's job hangs on the browser. tests/pages/test_survey.py has the whole."""

from playwright.sync_api import expect

from pith.engine.sentiment.judge import Tone
from pith.workspace.coding import runs, views
from pith.workspace.data import datasets, setups
from tests.browser.driving import open_page, press, settle, visit
from tests.generated import fit, without_a_map_job
from tests.surveys import write_tracker


def test_a_closed_switch_follows_the_base_and_a_click_turns_a_sentiment(
    explored, page, spss_in_process, tmp_path, monkeypatch
):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    path = write_tracker(tmp_path / "tracker.sav")
    view = fit(path, "Dislikes", model="lda", settings={"epochs": 2})
    without_a_map_job(view.run_id)
    visit(page, f"{explored.url}/topics?run={view.run_id}")
    press(page, "of everyone asked")
    expect(page.get_by_text("Don't know", exact=True)).to_be_visible()
    setups.change(view.dataset_id, weight=7)  # as another tab would
    page.get_by_role("radio", name="Random").click()  # reruns pass while the switch is closed
    settle(page)
    press(page, "Base: everyone asked, weighted")
    expect(page.get_by_role("radio", name="Everyone asked")).to_be_checked()
    page.keyboard.press("Escape")

    press(page, "Sentiment")
    page.get_by_text("Dislikes, or what to improve").click()
    expect(page.get_by_text("Net sentiment")).to_be_visible()
    page.keyboard.press("Escape")
    open_page(page, "Review")
    page.get_by_role("radio", name="Doubtful").click()
    expect(page.locator(".pith-review .tone").first).to_be_visible()
    praise = page.get_by_role("button", name="Sentiment: positive")
    before = praise.count()
    page.get_by_role("button", name="Sentiment: negative").first.click()
    expect(praise).to_have_count(before + 1)
    expect(page.locator(".pith-review")).to_have_attribute("data-unsaved", "0")
    assert set(views.get(view.id).coding.toned.data) == {Tone.POSITIVE}
    runs.delete(view.run_id)
    datasets.delete(view.dataset_id)
