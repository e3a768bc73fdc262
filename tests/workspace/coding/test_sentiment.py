"""Sentiment, with the default encoder, on answers that are none of its phrases."""

import csv
import io
import json
import shutil
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

from pith import exports
from pith.engine.codebook import edits as e
from pith.engine.codebook import tones
from pith.engine.encoders.files import ENGLISH, DownloadError, locate_encoder
from pith.engine.sentiment.judge import Tone
from pith.engine.training.recipe import Category
from pith.jobs import resident
from pith.workspace.coding import codebooks, sentiments, views
from pith.workspace.data import setups
from pith.workspace.home import database
from pith.workspace.review import checks, reviews
from tests.generated import apply, fit

PRAISE = {
    "Food": [f"the food was {w}" for w in ("lovely", "really tasty", "excellent", "a treat")],
    "Waiting": [
        "we were served quickly",
        "there was no wait for a table",
        "the wait was nice and short",
    ],
}
BLAME = {
    "Food": [f"the food was {w}" for w in ("cold", "awful", "not very nice", "burnt")],
    "Waiting": ["we waited an hour", "the wait was far too long", "we had to queue for ages"],
}
ODD = ["parking", "more parking", "great parking", "good parking and awful parking"]
WHEN = ["", " on Friday", " this time", " at lunch", " last night"]
TEXTS = [
    f"{text}{when}"
    for said in (PRAISE, BLAME)
    for phrases in said.values()
    for text, when in product(phrases, WHEN)
]
BOTH = "lovely food, but we waited an hour"


def write(path, texts):
    praised = tuple(text for phrases in PRAISE.values() for text in phrases)
    rows = [(text, 1 if text.startswith(praised) else 5) for text in texts]  # one is the best
    pd.DataFrame(rows, columns=["text", "grade"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def _judged(tmp_path_factory):
    try:
        locate_encoder(ENGLISH)
    except DownloadError:
        pytest.skip("the encoder is not downloaded, and the hub cannot be reached")
    folder = tmp_path_factory.mktemp("judged")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(folder / "home"))
        listed = (Category("Food"), Category("Waiting"), Category("Parking", ("parking",)))
        pairs = map(", but ".join, product(BLAME["Food"], PRAISE["Waiting"]))
        path = write(folder / "first.csv", [*TEXTS, BOTH, *pairs, *ODD, "n/a"])
        recipe = {"categories": listed, "keep_to_list": True, "topics": None}
        sentiments.work_out(fit(path, "text", encoder=ENGLISH, **recipe))
        assert database().empty_log()
    return folder


@pytest.fixture
def view(_judged, home, request):
    request.addfinalizer(resident.stop)
    shutil.copytree(_judged / "home", home, ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    return now()


def now(coding_id=1):
    return sentiments.as_in_app(views.get(coding_id))


def exported(view):
    """By text: each of its topics' names, with its sentiment."""
    rows = csv.DictReader(io.StringIO(exports.to_bytes(view, "codes.csv").decode("utf-8-sig")))
    names = {str(topic.id): topic.name for topic in view.coding.topics}
    return {
        row["text"]: {
            names[topic]: tone
            for topic, tone in zip(
                row["topic_ids"].split("|"), row["topic_sentiments"].split("|"), strict=True
            )
            if topic
        }
        for row in rows
    }


def agreement(found):
    praised = tuple(text for phrases in PRAISE.values() for text in phrases)
    wanted = {text: "positive" if text.startswith(praised) else "negative" for text in TEXTS}
    return np.mean(
        [set(found[text].values()) == {tone} for text, tone in wanted.items() if found[text]]
    )


def test_each_mention_is_judged_by_its_own_stretch(view):
    found = exported(view)
    assert found[BOTH] == {"Food": "positive", "Waiting": "negative"}
    assert [found[text]["Parking"] for text in ODD] == ["neutral", "negative", "positive", "mixed"]
    assert agreement(found) > 0.85
    assert exported(view.streaming()) == found
    assert b"topic_sentiments" not in exports.to_bytes(views.get(1), "codes.csv")


def test_a_bare_word_takes_its_tone_from_the_question(view):
    for lean, tone in ((-1, "negative"), (1, "positive")):
        codebooks.commit(now().codebook, [e.Asks(lean)])
        found = exported(now())
        assert (found["parking"], found[BOTH]["Waiting"]) == ({"Parking": tone}, "negative")
        assert found["great parking"] == {"Parking": "positive"}


def test_corrections_hold_through_a_merge(view):
    cold = [row for row, text in enumerate(TEXTS) if text.startswith("the food was cold")]
    said = {(row, 1): Tone.POSITIVE for row in cold[:-1]}  # as of an ice cream
    codebooks.commit(view.codebook, reviews.toned(view, said))
    codebooks.commit(now().codebook, [e.Merge(3, (1,), "Other")])
    found = exported(now())
    assert {found[TEXTS[row]]["Other"] for row in cold[:-1]} == {"positive"}
    assert found["the food was awful"]["Other"] == "negative"
    for _ in range(2):
        codebooks.undo(now().codebook)
    assert exported(now()) == exported(view)


def test_a_merge_of_praise_and_blame_is_mixed_and_a_split_agrees(view):
    codebooks.commit(view.codebook, [e.Merge(1, (2,), "Meal")])
    view = now()
    assert exported(view)[BOTH] == {"Meal": "mixed"}
    codebooks.commit(
        view.codebook, [tones.split(view.predictions, view.coding, 0, view.taught_judge())]
    )
    assert exported(now())[BOTH] == {"Meal, neutral or mixed": "mixed"}


def test_a_split_by_sentiment_outlasts_learning(view):
    codebooks.commit(
        view.codebook, [tones.split(view.predictions, view.coding, 0, view.taught_judge())]
    )
    cold = TEXTS.index("the food was cold")
    codebooks.commit(now().codebook, reviews.review(now(), {cold: ("Food, negative",)}))
    reviews.learn(now())
    foods = [
        [(name.removeprefix("Food, "), tone) for name, tone in by_topic.items() if "Food" in name]
        for by_topic in exported(now()).values()
    ]
    assert max(map(len, foods)) == 1 and sum(map(len, foods)) > 40
    assert all(tone in name for pairs in foods for name, tone in pairs)


def test_a_codebook_file_carries_its_judge(view):
    sentiments.guide(view, 1)
    assert codebooks.judge(codebooks.from_file(codebooks.to_file(view.codebook))) == now().judge


def test_a_split_by_sentiment_goes_by_the_same_judge_on_another_machine(view, tmp_path):
    codebooks.commit(view.codebook, reviews.toned(view, {(0, 1): Tone.MIXED}))
    view, before = now(), exported(now())
    codebooks.commit(
        view.codebook, [tones.split(view.predictions, view.coding, 0, view.taught_judge())]
    )
    copy = codebooks.from_file(codebooks.to_file(now().codebook))
    later = apply(copy, write(tmp_path / "next.csv", list(before)[::-1]), "text").set_up(
        sentiment=setups.ON
    )
    for found in (exported(now()), exported(sentiments.work_out(later))):
        for text, by_topic in before.items():
            pieces = {
                name.removeprefix("Food, ") for name in found[text] if name.startswith("Food")
            }
            tone = by_topic.get("Food", "")
            assert pieces == {"neutral or mixed" if tone in ("neutral", "mixed") else tone} - {""}


def test_tables_drivers_and_slides_tell_praise_from_blame(view, pith, tmp_path):
    found = pd.Series(
        [f"{k}, {tone}" for by_topic in exported(view).values() for k, tone in by_topic.items()]
    )
    table = pd.read_csv(io.StringIO(pith("table", 1, "--sentiment", "--csv").out), index_col="name")
    for name in ("Food, positive", "Waiting, negative"):
        assert table["count"][name] == (found == name).sum()
    drivers = pith("drivers", 1, "--sentiment", "--score", "grade", "--csv").out
    effects = pd.read_csv(io.StringIO(drivers), index_col="name")["effect"]
    assert effects["Food, negative"] - effects["Food, positive"] > 3
    codebooks.commit(view.codebook, [e.Asks(-1)])
    for kind in ("pptx", "html", "sav", "xlsx"):
        pith("export", 1, "--sentiment", "--format", kind, "--out", "out")
    slides = {slide.shapes.title.text: slide for slide in Presentation("out/report.pptx").slides}
    (chart,) = (shape.chart for shape in slides["Praise and blame"].shapes if shape.has_chart)
    assert [bars.name for bars in chart.series] == ["Positive", "Neutral", "Mixed", "Negative"]
    assert "Praise and blame" in (tmp_path / "out/report.html").read_text()


def test_a_score_guides_whichever_end_of_it_is_good(view):
    sentiments.guide(view, 1)
    found = exported(now())
    assert now().judge != view.judge
    assert agreement(found) >= agreement(exported(view))
    sentiments.guide(view, None)
    assert exported(now()) == exported(view)


def test_a_check_scores_the_tones_from_before_it(view, pith):
    setups.change(1, sentiment=setups.ON)
    pith("review", 1, "--check", 30, "--out", "check.csv")
    sheet = pd.read_csv("check.csv", dtype=str)
    assert list(sheet) == ["row", "text", "codes", "sentiments", "topics_to_choose_from"]
    given = list(map(exported(now()).get, sheet["text"]))
    sheet["codes"] = ["|".join(by_topic) or "-" for by_topic in given]
    sheet["sentiments"] = ["|".join(by_topic.values()) or None for by_topic in given]
    single = sheet.index[sheet["sentiments"].isin(["positive", "negative"])]
    sheet.loc[single[0], "sentiments"] = "glad"
    sheet.to_csv("check.csv", index=False)
    assert "do not fit its codes" in pith("review", 1, "--import", "check.csv", status=2).err
    assert "does not have yet" in pith("review", 1, "--next", 5, "--out", "check.csv", status=2).err
    sheet.loc[single[:5], "sentiments"] = "Neutral"
    sheet.to_csv("check.csv", index=False)
    pith("review", 1, "--import", "check.csv")
    found = checks.measured(now())
    assert found.tones_checked - found.tones_right == 5
    assert found.tones_checked == sheet["sentiments"].str.split("|").dropna().map(len).sum()
    codebooks.commit(now().codebook, [e.Merge(3, (1,), "Other")])
    assert checks.measured(now()).tones_checked == found.tones_checked
    assert json.loads(pith("accuracy", 1, "--json").out)["sentiment"] == pytest.approx(
        1 - 5 / found.tones_checked, abs=1e-4
    )


def test_a_question_for_likes_is_known_by_its_wording_and_a_killed_fit_is_completed(
    view, pith, monkeypatch
):
    bare = ["Parking", "The soup"]
    texts = [*(text for phrases in PRAISE.values() for text in phrases), *bare]
    pd.DataFrame({"What did you like most?": texts}).to_csv("likes.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr(sentiments, "work_out", lambda *_, **__: sys.exit(9))
        pith("fit", "likes.csv", "--topics", 2, "--sentiment", "--model", "lda", status=9)
    pith("export", 2, "--out", ".")
    tones = pd.read_csv("codes.csv")["topic_sentiments"].dropna()
    assert (views.of_run(2).asks, set("|".join(tones).split("|"))) == (1, {"positive"})
    codebooks.commit(views.of_run(2).codebook, [e.Asks(0)])
    assert views.of_run(2).asks == 0


def test_texts_without_tone_get_no_sentiment_unasked(home, tmp_path):
    things = product(
        ("sort", "merge", "copy", "parse"),
        ("a list", "two tables", "a string"),
        ("Python", "SQL", "Ruby"),
    )
    path = write(tmp_path / "code.csv", [f"How to {a} {b} in {c}" for a, b, c in things])
    view = sentiments.work_out(fit(path, "text", topics=3, model="lda", settings={"epochs": 2}))
    assert not sentiments.as_in_app(view).has_sentiment
    assert {
        tone
        for by_topic in exported(view.set_up(sentiment=setups.ON)).values()
        for tone in by_topic.values()
    } == {"neutral"}


def test_among_likes_an_absence_or_a_bare_answer_is_praise_and_a_judging_word_still_blames(pith):
    liked = ["No contract", "no contracts", "Cheap", "Low price", "I do not have to pay"]
    blamed = ["The staff were rude", "Terrible service"]
    texts = [*(text for phrases in PRAISE.values() for text in phrases), *liked, *blamed]
    pd.DataFrame({"Likes": texts, "coded": "Any"}).to_csv("likes.csv", index=False)
    pith("fit", "likes.csv", "--text", "Likes", "--coded", "coded", "--sentiment", "--out", ".")
    tones = pd.read_csv("codes.csv").set_index("Likes")["topic_sentiments"]
    assert (set(tones[liked]), set(tones[blamed])) == ({"positive"}, {"negative"})


def test_negated_praise_and_emoji_are_judged_without_cue_words(view, tmp_path):
    said = {
        "positive": ["can't fault the food", "the food has never let us down", "the food 👍"],
        "negative": ["the food could be nicer", "the food was not exactly fresh", "the food 👎"],
    }
    path = write(tmp_path / "next.csv", [text for texts in said.values() for text in texts])
    wave = sentiments.as_in_app(sentiments.work_out(apply(view.run_id, path, "text")))
    found = exported(wave)
    assert not wave.cues.nnz
    assert all(found[text] == {"Food": tone} for tone, texts in said.items() for text in texts)


def test_an_encoder_that_was_not_taught_judges_by_phrases_and_cue_words(_judged, monkeypatch):
    monkeypatch.setattr("pith.engine.encoders.sentence.newest_adapter", lambda _: "")
    recipe = {"categories": (Category("Food"), Category("Waiting")), "keep_to_list": True}
    fitted = fit(_judged / "first.csv", "text", encoder=ENGLISH, topics=None, **recipe)
    found = exported(view := sentiments.as_in_app(sentiments.work_out(fitted)))
    assert view.cues.nnz and agreement(found) > 0.85
    assert found[BOTH] == {"Food": "positive", "Waiting": "negative"}


def test_a_taught_judge_finds_no_tone_in_plain_questions(_judged, tmp_path):
    things = product(("sort", "copy", "parse"), ("a list", "a file"), ("Python", "Java", "Bash"))
    path = write(tmp_path / "code.csv", [f"How to {a} {b} in {c}" for a, b, c in things])
    view = sentiments.work_out(fit(path, "text", encoder=ENGLISH, topics=3))
    assert not sentiments.as_in_app(view).has_sentiment
