"""The dialog that edits a table's columns, and the filter beside it."""

from pith.workspace.analysis import banners
from pith.workspace.coding import views
from tests.pages.driving import Tab

REGION = 2


def editing(question):
    tab = Tab("results", result="Tables")
    tab.press("Edit the columns")
    tab.select("Question", question)
    return tab


def names(tab):
    return [group["name"] for group in tab.component("banner")["groups"]]


def test_two_tabs_edit_one_banner_and_neither_loses_a_change(trained):
    one, other = editing("region"), editing("region")
    one.step("banner", kind="rename", value="North", text="<b>Hills")
    other.step("banner", kind="merge", values=["South", "East"])
    assert names(other) == ["East + South", "<b>Hills"]
    one.step("banner", kind="rename", value="East", text="<b>Hills")
    assert "Another column is named" in one.says()
    one.press("Done")
    assert "East + South" in one.says()
    assert "<b>Hills" in one.says()


def test_a_number_that_is_cut_joins_the_table(trained):
    tab = editing("rating")
    tab.step("banner", kind="cut", text="3")
    assert names(tab) == ["Under 3", "3 or more"]
    tab.press("Done")
    assert "3 or more" in tab.says()


def test_a_filter_says_that_it_is_on_and_outlasts_a_renaming(trained):
    tab = Tab("results", result="Tables")
    tab.select("Filter by", "region")
    tab.select("region", "North")
    assert "Filter: 1 on" in [node.proto.popover.label for node in tab.get("popover")]
    banners.change(views.get(1), REGION, lambda now: now.renamed("North", "Hills"))
    tab.run()
    assert "Only where region is Hills" in tab.says()
