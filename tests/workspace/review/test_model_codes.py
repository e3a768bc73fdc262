"""A language model's codes rank below people and keywords, and above the scorer."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.chat_server import MODEL, refusal
from pith import exports
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.models.labels import MODEL_WEIGHT
from pith.engine.progress import SILENT
from pith.engine.review import labels
from pith.engine.sentiment.judge import Tone
from pith.jobs import assisting
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import setups, transfers
from pith.workspace.review import checks, model_codes, reviews
from tests import assistants
from tests.generated import apply, write_survey


def text(view, row):
    return (int(view.predictions.hashes[row]),)


def topics(coding, row):
    return set(coding.ids[coding.members[[row]].indices].tolist())


def assist(view, server, task="code", count=60):
    request = assisting.Request(task, server.url, MODEL, count)
    said = assisting.run(view, request, view.worker, SILENT)["said"]
    return views.get(view.id), said


def test_precedence_holds_in_any_order(view):
    (own,), word = topics(view.coding, 0), view.texts([0])[0].split()[0]
    modelled, other, _ = (n for n in range(1, 5) if n != own)
    by_model = e.ModelCoded("m", text(view, 0), ((modelled,),))
    assert topics(view.after(by_model), 0) == {modelled}
    overruling = {
        e.Review(text(view, 0), ((other,),)): {other},
        e.Dismiss(text(view, 0)): set(),
        e.Assign(other, text(view, 0), "tag"): {modelled, other},
        e.Assign(modelled, text(view, 0), "untag"): set(),
        e.Keywords(other, (word,)): {modelled, other},
        e.Keywords(modelled, (), (word,)): set(),
    }
    for edit, wanted in overruling.items():
        for order in ((edit, by_model), (by_model, edit)):
            assert topics(view.after(*order), 0) == wanted, order


def test_model_codes_follow_a_merge_and_give_way_when_their_topic_goes(view):
    (own,) = topics(view.coding, 0)
    modelled, other, _ = (n for n in range(1, 5) if n != own)
    by_model = e.ModelCoded("m", text(view, 0), ((modelled,),))
    assert topics(view.after(by_model, e.Merge(other, (modelled,), "Both")), 0) == {other}
    after = view.after(by_model, e.Delete((modelled,)))
    assert topics(after, 0) == {own}
    assert not after.by_model[0]
    again = replace(by_model, topics=((other,),))
    assert topics(view.after(by_model, again), 0) == {other}


def test_they_teach_with_less_weight_than_a_person(view):
    edits = [e.Review(text(view, 0), ((1,),)), e.ModelCoded("m", text(view, 1), ((1,),))]
    verdicts = labels.gather(view.run, edits, view.unlearned_chunks())
    given = verdicts.labels(runs.open_coder(view.run_id).reader.read)[1].weights
    by_text = dict(zip(verdicts.reviewed, given, strict=True))
    person, model = (by_text[answer] for answer in view.texts([0, 1]))
    assert model == pytest.approx(MODEL_WEIGHT * person)
    assert MODEL_WEIGHT < 1


def test_coding_is_one_change_that_is_marked_wherever_it_shows(view, assistant):
    coded, said = assist(view, assistant)
    assert "It coded 60 answers" in said
    assert len(set(assistants.sent(assistant))) == 60
    assert not coded.coding.read.any()
    (step,) = codebooks.history(view.run_id)
    assert "Learned from 60 model-labelled answers" in step.summary

    table = pd.read_csv(io.BytesIO(exports.to_bytes(coded, "codes.csv")))
    labelled = table[table["coded_by"] == "model-labelled"]
    assert set(labelled.iloc[:, 5]) == set(assistants.sent(assistant))
    toned = coded.set_up(sentiment=setups.ON).coding
    assert set(toned.tones[labelled.index.to_numpy()].data) == {Tone.POSITIVE}
    assert b"model-labelled" in exports.to_bytes(coded, "codes.sav")

    codebooks.undo(coded.codebook)
    undone = views.get(view.id)
    assert (undone.coding.members != view.coding.members).nnz == 0
    (sent,) = json.loads(exports.to_bytes(undone, "run.json"))["sent_to_assistant"]
    assert (sent["answers"], sent["model"], sent["tasks"]) == (60, MODEL, ["code"])
    assert f"127.0.0.1:{assistant.server_port}" in exports.to_bytes(undone, "report.html").decode()


def test_what_the_draft_left_on_a_text_is_not_taught_as_the_models_yes(view):
    rule = e.Rule(examples=(tuple(view.predictions.whole.vectors[0].tolist()),))
    edits = [e.Add("New", rule.examples[0], rule, 6), e.ModelCoded("m", text(view, 0), ((1,),))]
    verdicts = labels.gather(view.run, edits, view.unlearned_chunks())
    assert verdicts.given.tolist() == [[True] + [False] * 5]


def test_what_it_missed_in_its_trial_is_told_and_not_kept(view, assistant):
    missed = list(model_codes.trial(view))[:2]

    def slipping(asked):
        reply = assistants.capable(asked)
        if "frame" in asked.data and asked.data["answers"][0]["text"] in view.texts(missed):
            reply["answers"][0]["mentions"] = []
        return reply

    assistant.reply = slipping
    coded, said = assist(view, assistant, count=20)
    assert "missed 2 of 8" in said
    assert not coded.coding.by_model[missed].any()


def test_its_codes_can_be_taken_back_from_under_a_later_review(view, assistant, edit):
    review = e.Review(text(view, 0), ((),))
    to_learn = []
    assisting.undo(edit(assist(view, assistant)[0], review), to_learn.append)
    after = views.get(view.id)
    assert to_learn == [after]
    assert not after.has_model_codes
    assert (after.coding.members != view.after(review).members).nnz == 0
    assert reviews.not_yet_learned(after.codebook.edits) == 1


def test_a_persons_tone_goes_first(view, assistant, edit):
    coded = assist(view, assistant, count=10)[0].set_up(sentiment=setups.ON)
    row, column = (int(each[0]) for each in coded.coding.model_toned.nonzero())
    (said,) = reviews.toned(coded, {(row, int(coded.coding.ids[column])): Tone.NEGATIVE})
    by_model = next(x for x in coded.codebook.edits if isinstance(x, e.ModelToned))
    later = edit(edit(coded, said), by_model).set_up(sentiment=setups.ON)
    assert later.coding.tones[row, column] == Tone.NEGATIVE


def test_review_offers_first_what_the_scorer_would_code_otherwise(view, edit):
    rows = np.arange(40)
    said = [tuple(topics(view.coding, row)) for row in rows]
    said[7] = (said[7][0] % 5 + 1,)
    coded = edit(view, e.ModelCoded("m", tuple(view.predictions.hashes[rows].tolist()), (*said,)))
    first, *others = reviews.next_rows(coded, 10)
    assert first == 7
    assert len(others) == 9
    assert not set(others) & set(rows)
    assert not len(edit(coded, e.Review(text(view, 7), (said[7],))).coding.disputed)


def test_it_never_answers_a_check_and_a_check_measures_it(view, assistant, edit):
    def lazy(asked):
        reply = assistants.capable(asked)
        for answer, given in zip(
            reply.get("answers", ()), asked.data.get("answers", ()), strict=True
        ):
            answer["mentions"] *= given["text"] not in skipped
        return reply

    rows = checks.draw(view, 40)
    skipped, assistant.reply = set(view.texts(rows[:10])), lazy
    coded = assist(views.get(view.id), assistant, count=500)[0]
    assert not set(view.texts(rows)) & set(assistants.sent(assistant))
    assert len(checks.under_way(coded)[0]) == 40

    truth = {int(row): topics(view.coding, row) for row in rows}
    checked = edit(coded, *reviews.review(coded, truth))
    assert "has coded 0 of those answers" in checks.sentence(checked)
    measured = assist(checked, assistant, "checked")[0]
    assert (measured.coding.members != checked.coding.members).nnz == 0
    pairs, missed = (sum(len(truth[row]) for row in some) for some in (rows, rows[:10]))
    found = checks.as_json(measured)
    assert found["assistant"]["checked"] == 40
    assert found["assistant"]["f1"] == pytest.approx(
        2 * (pairs - missed) / (2 * pairs - missed), abs=1e-3
    )
    assert found["f1"] == checks.as_json(checked)["f1"]


def test_a_model_that_fails_changes_nothing(view, assistant):
    assistant.reply = assistants.in_batches(lambda reply: {"answers": "lorem"}, above=0)
    for task in ("code", "frame", "names", "summaries"):
        with pytest.raises(InputError, match="Nothing was changed"):
            assist(view, assistant, task)
    assert views.get(view.id) == view
    assert transfers.of_run(view.run_id)[0]["answers"] <= 8


def test_a_model_that_knows_only_the_plain_answers_changes_nothing_and_can_be_mended(
    view, assistant
):
    plain = view.texts(list(model_codes.trial(view)))

    def idle(asked):
        reply = assistants.capable(asked)
        for answer, given in zip(
            reply.get("answers", ()), asked.data.get("answers", ()), strict=True
        ):
            answer["mentions"] *= given["text"] in plain
        return reply

    assistant.reply = idle
    with pytest.raises(InputError, match="found no topic in"):
        assist(view, assistant, count=150)
    assert views.get(view.id) == view
    assistant.reply = assistants.capable
    assert not assist(view, assistant, count=150)[0].coding.uncoded.any()


def test_after_a_fault_it_resumes_without_sending_an_answer_again(view, assistant, edit):
    def fails_late(asked):
        is_late = len(set(assistants.sent(assistant))) > 70
        return refusal(402, "No credit") if is_late else assistants.capable(asked)

    assistant.reply = fails_late
    with pytest.raises(InputError, match="No credit"):
        assist(view, assistant, count=100)
    assert views.get(view.id) == view
    so_far = set(assistants.sent(assistant))
    controls = set(assistants.sent(assistant)[:8])
    first_half = set(list(dict.fromkeys(assistants.sent(assistant)))[8:54])
    assistant.asked.clear()
    unsent = next(row for row in range(200) if view.texts([row])[0] not in so_far)
    view = edit(view, e.Review(text(view, unsent), ((),)))
    assistant.reply = assistants.capable
    assert "It coded 100 answers" in assist(view, assistant, count=100)[1]
    assert not (set(assistants.sent(assistant)) - controls) & first_half
    assert transfers.of_run(view.run_id)[0]["answers"] == 100


def test_reviews_made_meanwhile_stand_and_a_merge_made_meanwhile_stops_it(view, assistant):
    def meanwhile(change):
        def reply(asked):
            if change and "frame" not in asked.data:
                codebooks.commit(codebooks.current(view.run_id), [change.pop()])
            return assistants.capable(asked)

        return reply

    assistant.reply = meanwhile([e.Review(text(view, 0), ((),))])
    coded = assist(view, assistant, count=500)[0]
    assert coded.coding.read[0]
    assert not topics(coded.coding, 0)
    assert not reviews.has_to_learn(coded.codebook.edits)

    codebooks.undo(coded.codebook)
    codebooks.commit(codebooks.current(view.run_id), [e.Describe(1, "Another frame")])
    assistant.reply = meanwhile([e.Merge(1, (2,), "Both")])
    with pytest.raises(InputError, match="topics were changed"):
        assist(views.get(view.id), assistant)
    assert not views.get(view.id).has_model_codes


def test_the_next_wave_needs_no_assistant(view, assistant, tmp_path, monkeypatch):
    coded, wave = assist(view, assistant)[0], write_survey(tmp_path / "wave.csv", 60, seed=3)
    requests = len(assistant.asked)
    here = apply(view.run_id, wave)
    monkeypatch.delenv("PITH_ASSISTANT_URL")
    elsewhere = apply(codebooks.from_file(codebooks.to_file(coded.codebook)), wave)
    assert (here.coding.members != elsewhere.coding.members).nnz == 0
    assert here.coding.members.nnz >= 58
    assert len(assistant.asked) == requests
