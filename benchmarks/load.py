"""A team at work: browser sessions that read, edit and export, on two servers and one database.

    python -m benchmarks.load [FILE] [--sessions 10] [--rounds 3] [--pause 5]

First one session works alone. Then all work at once, while jobs train and the command line exports
and backs up. A time runs from the click until its result shows. The browser runs on the same
machine, so the servers' own share of the processor is printed too. Exits with status 1 if an edit
was lost, a job ran twice, or anything failed.
"""

import argparse
import asyncio
import os
import random
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from playwright.async_api import Browser, Page, async_playwright, expect

from pith.engine.progress import TRAINING_STAGES, Stages
from pith.engine.training.recipe import Recipe
from pith.jobs import queue, training
from pith.workspace.coding import codebooks, runs
from pith.workspace.data import datasets
from pith.workspace.home import database_path
from tests.browser import driving

PATIENCE = 180_000  # milliseconds
JOBS = 3


@dataclass
class Shift:
    """What a number of sessions did."""

    rounds: int
    pause: float  # seconds between two clicks of one analyst, on average
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    confirmed: list[str] = field(default_factory=list)

    @asynccontextmanager
    async def timed(self, page: Page, name: str) -> AsyncIterator[None]:
        await asyncio.sleep(random.uniform(0, 2 * self.pause))
        began = time.perf_counter()
        yield
        await _settled(page)
        self.seconds[name].append(time.perf_counter() - began)


async def _settled(page: Page) -> None:
    await page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for()
    faults = page.locator("[data-testid=stException], [data-testid=stAlertContentError]")
    assert not await faults.count(), await faults.first.inner_text()


async def _arrive(browser: Browser, url: str, topic: int) -> Page:
    page = await browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE)
    await page.goto(driving.as_owner(f"{url}/topics?run=1&topic={topic}"))
    await page.get_by_role("tree").wait_for()
    await _settled(page)
    return page


async def _work(page: Page, shift: Shift, topic: int) -> None:
    """Each analyst renames a topic of their own, and must find that name in their export."""

    async def open_page(title: str) -> None:
        async with shift.timed(page, f"open {title}"):
            await page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
            await expect(page.locator("h1").first).to_have_text(title, timeout=PATIENCE)

    for _ in range(shift.rounds):
        name = f"Topic {topic} as of {time.time_ns()}"
        await open_page("Results")
        await open_page("Topics")
        await page.locator(f'.pith-tree [data-id="{topic}"] .name').dblclick()
        box = page.get_by_role("textbox", name="Name", exact=True)
        await box.fill(name)
        async with shift.timed(page, "rename a topic"):
            await box.press("Enter")
            await page.locator('.pith-tree[data-unsaved="0"]').wait_for()
        shift.confirmed.append(name)
        await open_page("Export")
        async with shift.timed(page, "download the CSV"), page.expect_download() as pending:
            await page.get_by_role("button", name="Download CSV").click()
        assert name.encode() in (await (await pending.value).path()).read_bytes()


async def _use_the_command_line(folder: Path, shift: Shift, done: asyncio.Event) -> None:
    while not done.is_set():
        for command in (["export", "1", "--out", str(folder / "out")], ["backup", str(folder)]):
            began = time.perf_counter()
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "pith", *command, stdout=asyncio.subprocess.DEVNULL
            )
            assert await process.wait() == 0
            shift.seconds[f"pith {command[0]}"].append(time.perf_counter() - began)
            await asyncio.sleep(2 * shift.pause + 1)


async def _measure(urls: list[str], folder: Path, alone: Shift, team: Shift, sessions: int) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=driving.find_chromium(), args=[*driving.QUIET, "--disable-gpu"]
        )
        topics = range(1, sessions + 1)
        pages = {topic: await _arrive(browser, urls[topic % 2], topic) for topic in topics}
        await _work(pages[1], alone, 1)
        dataset = datasets.get(1)
        for seed in range(1, JOBS + 1):
            recipe = Recipe(topics=10, encoder="corpus", seed=seed)
            queue.start_training(dataset, datasets.require_text_column(dataset.text_column), recipe)
        done = asyncio.Event()
        commands = asyncio.create_task(_use_the_command_line(folder, team, done))
        await asyncio.gather(*(_work(page, team, topic) for topic, page in pages.items()))
        done.set()
        await commands
    while any(job.is_active for job in queue.listed()):
        await asyncio.sleep(0.5)


def _report(alone: Shift, team: Shift, sessions: int) -> bool:
    print(f"{'seconds':20} {'alone':>7} | {sessions} sessions: median, 95th percentile, longest")
    for name, seconds in sorted(team.seconds.items()):
        single = f"{np.median(alone.seconds[name]):7.2f}" if name in alone.seconds else " " * 7
        figures = " ".join(f"{value:7.2f}" for value in np.percentile(seconds, [50, 95, 100]))
        print(f"{name:20} {single} | {figures}")
    stored = {getattr(edit, "name", "") for edit in codebooks.current(1).edits}
    confirmed = {*alone.confirmed, *team.confirmed}
    with closing(sqlite3.connect(database_path())) as connection:
        ran = connection.execute("SELECT status, attempt FROM jobs WHERE kind = 'train'").fetchall()
    print(f"edits confirmed: {len(confirmed)}, lost: {len(confirmed - stored)}")
    print(f"jobs: {len(ran)}, done at the first attempt: {ran.count(('done', 1))}")
    return confirmed == stored and ran == [("done", 1)] * JOBS and len(runs.listed()) == JOBS + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=datasets.SAMPLE)
    parser.add_argument("--sessions", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pause", type=float, default=5.0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = os.environ["PITH_HOME"] = str(Path(folder, "home"))
        upload = datasets.read(given.file, given.file.name)
        texts = training.Texts(upload, datasets.require_text_column(upload.text_column))
        recipe = Recipe(topics=max(12, given.sessions), encoder="corpus")
        training.train(texts, recipe, Stages(TRAINING_STAGES))
        alone, team = Shift(given.rounds, 0.2), Shift(given.rounds, given.pause)
        with driving.Server(home) as one, driving.Server(home) as other:
            servers = [psutil.Process(server.process.pid) for server in (one, other)]
            before = sum(sum(server.cpu_times()[:2]) for server in servers)
            asyncio.run(_measure([one.url, other.url], Path(folder), alone, team, given.sessions))
            spent = sum(sum(server.cpu_times()[:2]) for server in servers) - before
            memory = [round(server.memory_info().rss / 1e6) for server in servers]
        is_sound = _report(alone, team, given.sessions)
    rounds = given.rounds * (given.sessions + 1)
    print(f"servers: {spent / rounds:.2f} CPU seconds a round, {memory} MB at the end")
    print(f"rows: {upload.table.spool.rows:,}, cores: {os.cpu_count()}")
    sys.exit(0 if is_sound else 1)


if __name__ == "__main__":
    main()
