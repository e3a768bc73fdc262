"""Breakdowns, gates, comparisons and the report follow the codebook and survive odd files."""

import csv
import io
import re
from base64 import b64decode

import pytest

from pith import exports
from pith.engine.codebook import edits
from pith.engine.errors import InputError
from pith.jobs import queue
from pith.workspace.analysis import comparisons, contrasts, explorer
from pith.workspace.coding import codebooks, views
from tests.generated import TEXT_COLUMN, answers, fit, write_survey

DATE, REGION, RATING = 1, 2, 3
QUICK = {"model": "lda", "settings": {"epochs": 2}}


def report_tables(view):
    page = exports.to_bytes(view, "report.html").decode()
    links = re.findall(r'download="([\w-]+)\.csv" href="data:text/csv;base64,([^"]+)"', page)
    texts = {name: b64decode(data).decode("utf-8-sig") for name, data in links}
    return {name: list(csv.DictReader(io.StringIO(text))) for name, text in texts.items()}


def edited(view, *changes):
    for change in changes:
        codebooks.commit(views.get(view.id).codebook, [change])
    return views.get(view.id)


def test_every_table_of_the_report_adds_up_to_the_edited_coding(tmp_path):
    view = fit(write_survey(tmp_path / "survey.csv"), **QUICK)
    assert len(comparisons.by_category(view, REGION).counts) == 5
    first_names = view.run.names
    view = edited(view, edits.Merge(1, (2,), "=both"), edits.Hide(3), edits.Rename(4, "four"))
    sizes = dict(zip(map(str, view.coding.ids), view.coding.sizes, strict=True))
    tables = report_tables(view)
    assert list(sizes) == ["1", "4", "5"]
    assert tables["topic-shares"][0]["name"] == "'=both"
    for name in ("topic-shares", "topics-by-month", "topics-by-group"):
        for topic, size in sizes.items():
            rows = [row for row in tables[name] if row["topic"] == topic]
            assert sum(int(row["count"]) for row in rows) == size
            assert sum(int(row["base"]) for row in rows) == view.coding.base
    merged = [f"{name} (now in =both)" for name in first_names[:2]]
    expected = [*merged, f"{first_names[2]} (deleted)", "four", first_names[4]]
    assert explorer.model_topics(view)[0] == expected


def test_one_topic_has_a_report_and_nothing_to_find(tmp_path):
    view = fit(write_survey(tmp_path / "survey.csv"), topics=1, **QUICK)
    shares = report_tables(view)["topic-shares"]
    assert [row["name"] for row in shares] == ["Late", "Not yet coded"]
    assert sum(int(row["count"]) for row in shares) == view.coding.base
    assert not comparisons.changes(view, DATE).notable.any()
    assert not comparisons.means(view, RATING).differences.any()
    match = contrasts.of_runs(view, view)
    assert match.overlaps.tolist() == [[1]]
    assert contrasts.of_runs(view, view) is match


def test_columns_that_no_answer_fills_are_named_and_left_out_of_the_report(tmp_path):
    rows = [(text, "", "", f"0{n % 9 + 1}/03/2024") for n, (_, text) in enumerate(answers(60))]
    rows += [("", f"2024-01-{day}", day % 5, "") for day in range(10, 30)]
    path = tmp_path / "odd.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([(TEXT_COLUMN, "date", "rating", "sent"), *rows])
    view = fit(path, **QUICK)
    with pytest.raises(InputError, match="No answer has a date in “date”"):
        comparisons.dates(view, 1)
    with pytest.raises(InputError, match="No answer has a number in “rating”"):
        comparisons.means(view, 2)
    with pytest.raises(InputError, match="Day and month"):
        comparisons.dates(view, 3)
    assert [name for name in report_tables(view) if name != "finding"] == ["topic-shares"]


def test_several_runs_are_queued_all_or_none(tmp_path):
    view = fit(write_survey(tmp_path / "survey.csv"), seed=7, **QUICK)
    refused = {"400 topics .* distinct": [3, 400], "not 0": [0, 3], "26 runs": range(1, 14)}
    for cause, counts in refused.items():
        with pytest.raises(InputError, match=cause):
            queue.queue_variants(view, ["lda", "stc"], counts)
    assert not queue.listed()
    queued = queue.queue_variants(view, ["lda", "stc"], [3])
    same, other = (queue.get(job).request["recipe"] for job in queued)
    assert (same["settings"]["epochs"], other["settings"]) == (2, {})
    assert same["seed"] == other["seed"] == 7
