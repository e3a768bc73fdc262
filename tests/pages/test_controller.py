import re

import pytest

from tests.pages.driving import Tab, expect_texts


def test_the_gates_are_those_of_a_sample(view):
    assert "A random 240 of 298 answers" in Tab("controller", run=view.run_id).says()


@pytest.mark.parametrize("model", ["nstcsg", "lda"])
def test_a_model_without_gates_offers_one_that_has_them(view_of, model):
    tab = Tab("controller", run=view_of(model).run_id)
    assert "has no controller" in tab.says()
    assert tab.find("Train CRNTM", "button")


def test_a_gate_leads_to_its_text_and_its_product(view_of):
    tab = Tab("controller", run=view_of("crntm-gmd").run_id)
    sample = {row["text"]: row for row in tab.data_of("gates-heatmap")}
    text = re.match(r"(.*) [^:]+: gate", tab.click("gates-heatmap", 42))[1]
    (marked,) = tab.texts("pith-explained")
    assert " ".join(text.split()[:3]) in marked
    for number, row in enumerate(tab.data_of("gates-of-one-text"), 1):
        assert row["lambda"] == sample[marked][f"{number}: {row['name']}"]
        product = float(row["theta_prime"]) * float(row["lambda"])
        assert float(row["product"]) == pytest.approx(product, rel=1e-4)

    typed = "mouldy <b>bananas</b> apples, rude agent manager"
    tab.enter("Or type an answer", typed)
    assert tab.texts("pith-explained") == [typed]
    reasons = tab.texts("pith-reason")
    assert sorted(bool(re.search("opened by.*rude", line)) for line in reasons) == [False, True]

    most = max(tab.data_of("gate-openings"), key=lambda row: int(row["open"]))
    tab.click("gate-openings")
    expect_texts(tab, most["name"], most["open"])
