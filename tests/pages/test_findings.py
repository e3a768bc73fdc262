from pith.engine.codebook import edits as e
from pith.workspace.analysis import findings
from pith.workspace.coding import views
from tests.pages.driving import Tab
from tests.pages.test_topics import elsewhere


def test_results_open_on_findings_that_can_be_followed_reworded_and_dropped(trained):
    view, tab = views.of_run(1), Tab("results")
    first = findings.of([view]).shown[0]
    assert tab.texts("pith-question")[0] == first.sentence
    tab.toggle("Evidence")
    assert tab.heading.endswith(f" · {len(first.rows)} answers")
    assert [bar["label"] for bar in tab.component("bars-behind")["bars"]] == [*first.bars.labels]

    tab.press("Reword")
    tab.fill("Your words", "<b>Mine</b>")
    tab.press("Save")
    assert tab.texts("pith-question")[0] == "<b>Mine</b>"
    elsewhere(view, e.Merge(1, (2, 3), "Merged"))
    tab.run()
    assert "A figure has changed" in tab.says()
    tab.press("Mine still holds")
    assert "A figure has changed" not in tab.says()
    tab.press("Drop")
    assert "<b>Mine</b>" not in tab.texts("pith-question")
    tab.press("Bring back")
    tab.press("Pin")
    assert findings.of([views.of_run(1)]).shown[0].is_pinned
    tab.toggle("Evidence")
    tab.press("Its table")
    assert tab.texts("crosstab")
