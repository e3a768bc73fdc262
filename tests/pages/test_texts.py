from tests.generated import AWKWARD_COLUMN
from tests.pages.driving import Tab, rows_of


def found(tab):
    return rows_of(tab.download(key="rows-found"))


def test_an_address_filters_as_far_as_it_makes_sense(view):
    tab = Tab("texts", run=view.run_id, status="non-answer")
    assert [row["Text"] for row in found(tab)] == ["n/a"]
    assert AWKWARD_COLUMN in tab.says(tab.sidebar)
    assert Tab("texts", run=view.run_id, topic=999, status="x").heading == "300 of 300 rows"


def test_search_and_filters(families, view):
    rows = rows_of(families.survey.read_bytes())
    tab = Tab("texts", run=view.run_id)
    tab.enter("Search", "no such words")
    assert "No text matches" in tab.says()
    tab.enter("Search", "courier")
    tab.fill("Search", "MELON")
    assert len(found(tab)) == sum("melon" in row[AWKWARD_COLUMN] for row in rows)
    tab.select("Other columns", "region")
    tab.select("region", "**x**")
    wanted = [r for r in rows if "melon" in r[AWKWARD_COLUMN] and r["region"] == "**x**"]
    assert [int(row["Row"]) - 1 for row in found(tab)] == [int(r["id"]) for r in wanted] != []

    tab.select("Search by", "By meaning")
    closest = [rows[int(row["Row"]) - 1] for row in found(tab)]
    assert {row["region"] for row in closest} == {"**x**"}
    assert closest[0] in wanted
