from pith.jobs import queue
from tests.pages.driving import Tab, expect_texts


def test_runs_of_every_family_are_compared(families, view_of):
    tab = Tab("compare", run=view_of("nstcsg").run_id)
    assert "not enough data" in tab.dataframe[0].value.to_csv()
    assert set(map(str, families.runs.values())) <= {row["run"] for row in tab.data_of("loss")}
    tab.open_tab("Matching topics")
    title = tab.click("matching-topics").partition(" Overlap")[0]
    expect_texts(tab, title, r"[1-9]\d*")


def test_one_action_queues_several_runs(view_of):
    tab = Tab("compare", run=view_of("lda").run_id, show="Train several")
    tab.select("Models", "STC")
    tab.select("Numbers of topics", "10")
    tab.press("Queue 4 runs")
    assert "Queued 4 runs" in tab.says()
    recipes = [job.request["recipe"] for job in queue.listed()]
    assert {(r["model"], r["topics"], r["encoder"]) for r in recipes} == {
        (model, topics, "corpus") for model in ("lda", "stc") for topics in (5, 10)
    }


def test_it_says_what_differs_between_two_runs_and_what_does_not(view_of):
    first, twin, baseline = (view_of(model).run_id for model in ("crntm-gd", "nstcsg", "lda"))
    said = Tab("compare", run=first).says()
    alike = f"Runs {first} and {twin} differ in the model. They give 100% of the answers the same"
    assert f"{alike} topics, so their tables will be much the same. The model changes only" in said
    assert f"Runs {first} and {baseline} differ in the model." in said
    assert alike in Tab("compare", run=first, other=twin, show="Matching topics").says()
