import re

from tests.pages.driving import Tab, expect_texts


def test_every_trend_leads_to_the_texts_that_its_data_counts(view):
    tab = Tab("results", run=view.run_id, result="Over time", topic=1)
    assert "23 months · Base: 298 answers" in tab.says()
    months = tab.data_of("topic-1-by-month")
    fullest = max(range(len(months)), key=lambda month: float(months[month]["share"]))
    assert [row["count_a_year_earlier"] for row in months[12:]] == [r["count"] for r in months[:11]]
    tab.click("topic-1-by-month", fullest)
    expect_texts(tab, months[fullest]["period"], months[fullest]["count"])

    tab.open_tab("By group")
    title, count = re.match(r"(.*?) (\d+) of \d+ answers", tab.click("topics-by-group", 1)).groups()
    expect_texts(tab, title, count)
    assert (title, count) in [
        (f"{r['name']} · region: {r['group']}", r["count"]) for r in tab.data_of("topics-by-group")
    ]

    tab.open_tab("Means")
    means = [row for row in tab.data_of("means-by-topic") if row["mean"]]
    lowest = min(means, key=lambda row: float(row["mean"]))
    tab.click("means-by-topic")
    expect_texts(tab, lowest["name"], lowest["with_number"])
