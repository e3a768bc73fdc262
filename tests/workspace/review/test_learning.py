"""Reviews teach the topics, and what they teach stays with the codebook."""

import io
import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load, save

from pith import exports
from pith.engine.codebook import edits as e
from pith.engine.codebook import file
from pith.engine.codebook.replay import apply_codebook
from pith.engine.errors import InputError
from pith.engine.progress import LEARNING_STAGES, Stages
from pith.engine.review.labels import gather
from pith.jobs import queue, training
from pith.storage import codings
from pith.workspace.analysis import explorer
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import datasets
from pith.workspace.review import reviews
from tests.generated import apply, write_survey
from tests.workspace.reading import rows_by_id, topic_of, verdicts

BANANAS = 6  # the id that the reviewer's own topic gets


def commit(view, *edits):
    codebooks.commit(view.codebook, edits)
    return views.get(view.id)


def learn(view):
    reviews.learn(view)
    return views.get(view.id)


def with_bananas(view):
    texts = view.texts(np.arange(len(view.predictions)))
    return {row for row, text in enumerate(texts) if "bananas" in text}


def review(view, rows):
    """As a reviewer who keeps Pith's topics, and adds one for a word that it lumps with fruit."""
    coding, wanted = view.coding, with_bananas(view)
    kept = {row: coding.ids[coding.members[[row]].indices].tolist() for row in rows}
    return commit(
        view, *reviews.review(view, {r: kept[r] + ["Bananas"] * (r in wanted) for r in kept})
    )


def overlap(found, wanted):
    return 2 * len(found & wanted) / (len(found) + len(wanted))


@pytest.fixture
def taught(view):
    return learn(review(view, range(150)))


def test_reviews_teach_a_new_topic_in_one_change_that_undo_takes_back(view):
    reviewed = review(view, range(150))
    said, taught = reviews.learn(reviewed), views.get(view.id)
    before, after = rows_by_id(reviewed.coding), rows_by_id(taught.coding)
    later = {row for row in with_bananas(view) if row >= 150}
    assert overlap(after[BANANAS] - before[BANANAS], later) > 0.9
    assert all(overlap(before[topic], after[topic]) > 0.95 for topic in range(1, 6))
    changed = set().union(*(before[topic] ^ after[topic] for topic in before))
    assert f"recoded {len(changed)} of the other rows, most in “Bananas” +" in said

    codebooks.undo(taught.codebook)
    assert verdicts(views.get(view.id).coding) == verdicts(reviewed.coding)
    codebooks.redo(codebooks.current(view.run_id))
    assert verdicts(views.get(view.id).coding) == verdicts(taught.coding)


def test_a_few_confirmations_change_next_to_nothing(view):
    taught = learn(review(view, [0, 1, 2]))
    assert abs(taught.coding.members - view.coding.members).sum() <= 2


def test_manual_codes_and_keywords_win_whenever_they_were_given(view):
    price, fruit = topic_of(view, "price"), topic_of(view, "fruit")
    odd, spared, kept = sorted(row for row in with_bananas(view) if row >= 150)[:3]
    view = commit(review(view, range(150)), e.Keywords(price, ("melon",), ("voucher",)))
    view = commit(view, *reviews.review(view, {odd: [price], kept: []}))
    view = commit(view, e.Assign(BANANAS, proposals.hashes(view, np.array([spared])), "untag"))
    view = commit(view, e.Add("Vans", (1,) * view.run.centres.shape[1], e.Rule(("van",))))
    vans, coding = rows_by_id(view.coding)[7], learn(view).coding
    rows, texts = rows_by_id(coding), view.texts(np.arange(300))
    assert [{t for t in rows if r in rows[t]} for r in (odd, kept)] == [{price}, set()]
    assert spared in rows[fruit] - rows[BANANAS]
    assert set() < vans <= rows[7]
    for row in np.flatnonzero(~coding.read):
        assert "melon" not in texts[row] or row in rows[price]
        assert "voucher" not in texts[row] or row not in rows[price]


def test_what_was_learned_survives_merges_and_splits_and_a_second_learning(taught):
    price, before = topic_of(taught, "price"), rows_by_id(taught.coding)
    merged = commit(taught, e.Merge(price, (BANANAS,), "Both"))
    both = before[price] | before[BANANAS]
    assert rows_by_id(merged.coding)[price] == both
    assert overlap(rows_by_id(learn(merged).coding)[price], both) > 0.95

    merged = views.get(taught.id)
    split = commit(merged, proposals.split(merged, merged.coding.column(price), 2)[0])
    pieces = rows_by_id(split.coding)
    assert pieces[7] | pieces[8] == rows_by_id(merged.coding)[price]
    again = rows_by_id(learn(split).coding)
    assert min(overlap(again[k], pieces[k]) for k in (7, 8)) > 0.9


def test_it_travels_to_the_next_wave_and_in_the_codebook_file(taught, exported, tmp_path):
    later = write_survey(tmp_path / "later.csv", seed=5)
    wave = apply(taught.run_id, later)
    assert overlap(rows_by_id(wave.coding)[BANANAS], with_bananas(wave)) > 0.9

    saved = codebooks.to_file(taught.codebook)
    assert not any(text.encode() in saved for text in taught.texts(np.arange(20)))
    elsewhere = apply(codebooks.from_file(saved), later)
    assert verdicts(elsewhere.coding) == verdicts(wave.coding)
    # The rows that taught it are not there, and five new reviews must not make it forget them.
    relearned = learn(review(elsewhere, [0, 1, 2, 4, 5]))
    assert overlap(rows_by_id(relearned.coding)[BANANAS], with_bananas(wave)) > 0.9
    assert relearned.codebook.edits[-1].changed <= 3


def test_a_learned_code_depends_on_the_text_alone_and_shows_its_words(taught):
    rows = np.array([*sorted(with_bananas(taught))[-3:], 297, 298, 200])
    expected = [verdicts(taught.coding)[row] for row in rows]
    assert verdicts(views.code_texts(taught, taught.texts(rows))[1]) == expected
    assert verdicts(taught.streaming().coding) == verdicts(taught.coding)

    text, column = taught.texts(rows)[0], taught.coding.column(BANANAS)
    marks = explorer.marked_words(taught, rows)[0]
    assert [text[m.start : m.end] for m in marks if m.column == column] == ["bananas"]
    assert column in explorer.explain_row(taught, int(rows[0])).counted
    assert all(exports.to_bytes(taught, name) for name in exports.FILES)


def test_what_a_learning_gave_is_stored_and_can_be_worked_out_again(taught, monkeypatch):
    first = taught.codebook.edits[-1]
    with monkeypatch.context() as patch:
        patch.setattr("pith.jobs.resident._resident.ask", None)
        assert verdicts(taught.streaming().coding) == verdicts(taught.coding)
    view = taught
    for row in (150, 151, 152):
        view = learn(review(view, [row]))
    assert codings.learned_chunk(view.db, view.id, first.key, 0) is None
    assert verdicts(taught.streaming().coding) == verdicts(taught.coding)


def test_a_file_of_several_chunks_learns_as_a_job(view, exported, monkeypatch, tmp_path):
    monkeypatch.setattr(datasets, "CHUNK_ROWS", 70)
    monkeypatch.setattr(reviews, "MOST_ROWS_AT_ONCE", 400)
    assert not reviews.takes_a_job(view)
    wave = review(apply(view.run_id, write_survey(tmp_path / "later.csv", seed=5)), range(150))
    assert reviews.takes_a_job(wave)
    assert queue.start_learning(wave) == queue.start_learning(wave)
    training.learn(wave, Stages(LEARNING_STAGES))
    for coded in views.listed(view.run_id):
        table = pd.read_parquet(io.BytesIO(exports.to_bytes(coded.streaming(), "codes.parquet")))
        found = {row for row, ids in enumerate(table["topic_ids"]) if "6" in ids.split("|")}
        assert found == rows_by_id(coded.coding)[BANANAS]
        assert overlap(found, with_bananas(coded)) > 0.9


def test_learning_gives_way_to_new_topics_but_not_to_further_reviews(view):
    seen = review(view, range(60))
    review(seen, [70])
    assert learn(seen).coding.read[70]
    assert reviews.not_yet_learned(codebooks.current(view.run_id).edits) == 1
    seen = review(views.get(view.id), [71])
    commit(seen, e.Merge(1, (2,), "Both"))
    with pytest.raises(InputError, match="edited while"):
        reviews.learn(seen)


def test_there_must_be_something_to_learn_from(view):
    with pytest.raises(InputError, match="Review a few answers"):
        reviews.learn(commit(view, *reviews.review(view, {298: [1]})))


def test_a_review_keeps_a_hidden_topic_and_the_stretches_of_confirmed_ones(view):
    topic, listed = view.coding.ids[view.coding.main[0]], 299
    hidden = review(commit(view, e.Hide(int(topic))), [0])
    assert 0 in rows_by_id(hidden.after(e.Hide(int(topic), hidden=False)))[topic]
    confirmed = review(view.at(hidden.codebook), [listed]).after(e.Hide(int(topic), hidden=False))
    stretches = [mention[:3] for mention in view.coding.mentions.within(view.predictions, listed)]
    assert len(stretches) == 2
    assert [
        mention[:3] for mention in confirmed.mentions.within(view.predictions, listed)
    ] == stretches


def test_a_second_tab_cannot_overwrite_a_review_or_take_a_new_topics_id(view):
    late = reviews.review(view, {1: ["Mine"]})
    commit(view, *reviews.review(view, {0: ["Theirs"]}))
    for edits in (late, reviews.review(view, {0: [1]})):
        with pytest.raises(InputError, match="another tab"):
            codebooks.commit(view.codebook, edits)


def test_condensed_edits_give_the_same_coding(view):
    random, edits = np.random.default_rng(0), []
    for kind in random.integers(4, size=120):
        texts = proposals.hashes(view, random.choice([*range(12), 298], 2))
        topics = tuple(tuple(random.permutation(5)[: random.integers(3)] + 1) for _ in texts)
        how = ("tag", "untag")[kind % 2]
        edits.append(e.Review(texts, topics) if kind < 2 else e.Assign(2, texts, how))
    assert len(e.condensed(edits)) < len(edits)
    codings = (
        apply_codebook(view.run, view.predictions, history)
        for history in (edits, e.condensed(edits))
    )
    assert verdicts(next(codings)) == verdicts(next(codings))


def test_the_answers_chosen_are_new_different_and_of_every_kind(view):
    view = review(view, [row for row in range(100) if row % 5 < 4])  # none about the staff
    rows = reviews.next_rows(view, 10, passed=[4])
    assert len(set(view.predictions.hashes[rows])) == 10
    assert not view.coding.read[rows].any()
    assert 4 not in rows
    assert rows[0] % 5 == 4
    left = view.predictions.hashes[view.coding.answered & ~view.coding.read]
    assert sorted(view.predictions.hashes[reviews.next_rows(view, 1000)]) == sorted(set(left))

    rows = reviews.topic_rows(view, 0, 20)
    assert len(set(rows) & rows_by_id(view.coding)[1]) == 20
    view = commit(view, e.Assign(1, proposals.hashes(view, rows), "tag"))
    assert not set(rows) & set(reviews.topic_rows(view, 0, 20))


@pytest.mark.parametrize("damage", ["cut", "shape", "model", "threshold"])
def test_a_damaged_learning_in_a_file_is_refused(taught, damage):
    book, learned = file.from_bytes(codebooks.to_file(taught.codebook)), taught.codebook.edits[-1]
    arrays = load(zlib.decompress(b64decode(learned.packed)))
    info = json.loads(arrays["info"].tobytes())
    if damage == "shape":
        arrays["model.scorer.biases"] = arrays["model.scorer.biases"][1:]
    info |= {"model": "lda", "settings": {}} if damage == "model" else {}
    info["thresholds"] |= {"first_lift": "1.0"} if damage == "threshold" else {}
    arrays["info"] = np.frombuffer(json.dumps(info).encode(), np.uint8)
    short = replace(learned, packed=b64encode(zlib.compress(save(arrays))).decode())
    broken = short if damage != "cut" else replace(learned, packed=learned.packed[:400])
    with pytest.raises(InputError, match="what it has learned"):
        codebooks.from_file(file.to_bytes(replace(book, edits=(*book.edits[:-1], broken))))


def test_learning_keeps_the_cut_off_and_a_topic_that_a_merge_left_to_a_row(view):
    listed = 299
    one, other = view.coding.ids[view.coding.members[[listed]].indices].tolist()
    view = commit(view, e.Assign(other, proposals.hashes(view, np.array([listed])), "untag"))
    view = learn(commit(view, e.Merge(one, (other,), "Both"), e.Cutoff(0.6)))
    assert listed in rows_by_id(view.coding)[one]
    assert view.coding.cutoff == 0.6


def test_naming_a_hidden_topic_brings_it_back(view):
    view, name = commit(view, e.Hide(2)), view.coding.topics[1].name
    assert 0 in rows_by_id(commit(view, *reviews.review(view, {0: [name]})).coding)[2]


def confirm(view, rows):
    coding = view.coding
    same = {row: coding.ids[coding.members[[row]].indices].tolist() for row in rows}
    return commit(view, *reviews.review(view, same))


def test_a_review_says_nothing_of_a_topic_that_came_after_it(view):
    view, wanted = confirm(view, range(150)), with_bananas(view)
    before, added = rows_by_id(view.coding), proposals.new_topic(view, ("bananas",), (), 0.5).edit
    assert rows_by_id(view.after(added)) == {**before, BANANAS: wanted}
    stored_by_0_2 = {k: v for k, v in e.to_json(added).items() if k != "reaches_reviewed"}
    assert min(rows_by_id(view.after(e.from_json(stored_by_0_2)))[BANANAS]) >= 150

    view = learn(review(view, range(150, 290)))
    found = rows_by_id(view.coding)
    assert overlap(found[BANANAS] & {*range(150)}, wanted & {*range(150)}) > 0.8
    assert all(found[k] & {*range(150)} == before[k] & {*range(150)} for k in before)
    row = min(wanted)
    assert row in reviews.topic_rows(view, view.coding.column(BANANAS), 100)
    view = learn(commit(view, *reviews.review(view, {row: [1]})))
    assert row not in rows_by_id(view.coding)[BANANAS]


def test_learning_keeps_what_a_rule_from_examples_found(view, tmp_path):
    proposal = proposals.new_topic(view, (), ("late delivery van", "mouldy grapes"), 0.6)
    view = commit(view, proposal.edit)
    wave = apply(view.run_id, write_survey(tmp_path / "later.csv", seed=5))
    found = [rows_by_id(coded.coding)[6] for coded in (view, wave)]
    assert min(map(len, found)) > 5
    learn(confirm(view, [row for row in range(290) if row not in found[0]][:120]))
    for coded, rows in zip((view, wave), found, strict=True):
        assert rows <= rows_by_id(views.get(coded.id).coding)[6]


def test_a_later_topic_keeps_its_reviewed_rows_through_a_merge_and_a_learning(view):
    view = confirm(view, range(290))
    view = commit(view, proposals.new_topic(view, (), ("late delivery van",), 0.6).edit)
    found, price = rows_by_id(view.coding)[6], topic_of(view, "price")
    view = learn(commit(view, e.Merge(price, (6,), "Both")))
    assert len(found) > 5
    assert found <= rows_by_id(view.coding)[price]


def test_an_older_learning_does_not_replace_a_newer(view):
    older = review(view, range(40))
    newer = learn(review(older, range(40, 80)))
    assert "Meanwhile" in reviews.learn(older)
    assert codebooks.current(view.run_id).edits == newer.codebook.edits


def test_a_row_that_no_topic_fits_is_exported_without_one(view):
    view = commit(view, *reviews.review(view, {0: []}), e.Cutoff(1.0))
    table = pd.read_csv(io.BytesIO(exports.to_bytes(view, "codes.csv")))
    assert table.loc[0, ["topic", "topic_name", "topic_ids", "confidence"]].isna().all()
    guessed = table[table["status"] == "uncertain"][1:]
    assert (guessed["topic"].notna() & guessed["topic_name"].isna()).sum() == len(guessed) > 0


def test_a_description_teaches_its_topic(view):
    coding = view.coding
    described = commit(view, e.Describe(int(coding.ids[0]), "bananas"))
    rows = [row for row in np.flatnonzero(coding.answered) if row not in with_bananas(view)][:10]
    gathered = gather(view.run, review(described, rows).codebook.edits, view.unlearned_chunks())
    coder = runs.open_coder(view.run_id)
    taught = gathered.labels(coder.reader.read)[-1]
    assert np.array_equal(taught.corpus.embeddings, coder.embed(["bananas"]))
    assert taught.targets.tolist() == [[1] + [0] * (len(coding.ids) - 1)]
