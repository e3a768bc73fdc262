"""What an analyst finds after the server was killed, or the disk filled, during a save."""

import sys

import psutil
import pytest
from playwright.sync_api import expect

from pith.workspace.coding import codebooks
from pith.workspace.data import datasets
from tests.browser.driving import Server, visit
from tests.generated import write_survey
from tests.pages.driving import Tab
from tests.probing import Probe, assert_sound, kill, pith, sql


@pytest.fixture
def app(trained, tmp_path):
    probe = Probe(tmp_path)
    with Server(trained, **probe.environment) as server:
        server.probe = probe
        yield server


def rename_first(page, name):
    page.get_by_role("treeitem").first.get_by_title("Rename", exact=True).click()
    page.keyboard.type(f"{name}\n")


def saved_names():
    return [edit.name for edit in codebooks.current(1).edits]


def fill_the_disk(app, page):
    server = psutil.Process(app.process.pid)
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    rename_first(page, "No room")
    expect(page.get_by_text("The disk is full")).to_be_visible()
    server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert saved_names() == []


def test_a_full_disk_is_explained_a_restore_shows_and_a_kill_loses_only_what_it_cuts_short(
    app, page, tmp_path
):
    backup = pith("backup", tmp_path).stdout.strip()
    visit(page, f"{app.url}/topics")
    if sys.platform == "linux":  # the only system that can limit another process's files
        fill_the_disk(app, page)
    rename_first(page, "Renamed")
    expect(page.locator(".pith-heading").first).to_have_text("Renamed")
    assert pith("restore", backup).returncode == 0
    page.get_by_role("radio", name="Random").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    expect(page.get_by_role("tree")).not_to_contain_text("Renamed")

    rename_first(page, "Confirmed")
    expect(page.get_by_test_id("stToast").filter(has_text="Confirmed")).to_be_visible()
    app.probe.halt_at("UPDATE codebooks")  # the edit's own row is in by then
    rename_first(page, "Cut short")
    app.probe.halted()
    page.goto("about:blank")
    kill(app)
    assert_sound(app.home)
    assert saved_names() == ["Confirmed"]

    visit(page, f"{app.start().url}/?part=Add a file")
    wave = write_survey(tmp_path / "wave.csv", seed=1)
    app.probe.halt_at("'cells'")  # after the file's own bytes have been committed
    page.locator("input[type=file]").first.set_input_files(wave)
    app.probe.halted()
    page.goto("about:blank")
    kill(app)
    assert_sound(app.home)
    assert [dataset.name for dataset in datasets.listed()] == ["survey.csv"]

    tab = Tab("data", part="Add a file")
    tab.upload("CSV", wave)
    assert "of 300 rows" in tab.says()
    datasets.delete(datasets.listed()[0].id)
    assert sql(app.home / "pith.db", "SELECT DISTINCT dataset_id FROM dataset_chunks") == [(1,)]
