"""The command line, in this process so that torch loads once. .ci/installs.py runs the real one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from pith.engine.codebook import edits
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import uploads
from pith.workspace.review import review_files
from tests.generated import TEXT_COLUMN

QUICK = ("--topics", "5", "--encoder", "corpus")
BRIEFLY = ("--set", "epochs=2")  # where it does not matter how good the topics are


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def content(home):
    with closing(sqlite3.connect(home / "pith.db")) as db:
        return [line for line in db.iterdump() if "sqlite_sequence" not in line]


def test_fit_apply_export_and_runs(pith, tmp_path):
    printed = pith("fit", "survey.csv", *QUICK, "--label", "theme", "--out", "first")
    assert "Training" in printed.err
    given, codes, topics = map(read, ("survey.csv", "first/codes.csv", "first/topics.csv"))
    added = ["topic", "topic_name", "topic_ids", "confidence", "status"]
    assert list(codes) == [*given, *added, *(f"topic_{k}" for k in range(1, 6))]
    assert codes[list(given)].equals(given)
    assert codes["status"].tolist()[-3:-1] == ["blank", "non-answer"]
    assert normalized_mutual_info_score(codes["theme"][:-3], codes["topic"][:-3]) > 0.95
    assert list(topics) == ["topic", "name", "rank", "word", "weight"]
    assert topics.groupby("topic").size().tolist() == [15] * 5
    run = json.loads((tmp_path / "first/run.json").read_text())
    assert {"id", "model", "settings", "device", "seconds", "metrics", "versions"} <= set(run)
    assert run["metrics"]["nmi"] > 0.95
    assert "survey.csv" in pith("runs").out

    given.iloc[::-1, ::-1].to_csv("moved.csv", index=False)
    pith("apply", "first", "moved.csv", "--out", "second")
    assert (
        read("second/codes.csv")[added][::-1].to_numpy().tolist()
        == codes[added].to_numpy().tolist()
    )

    pith("export", "second", "--out", "again")
    assert read("again/codes.csv").equals(read("second/codes.csv"))
    assert "--wave" in pith("export", 1, "--wave", 3, "--out", "none", status=2).err

    codebooks.commit(codebooks.current(1), [edits.Rename(2, "My name")])
    assert "My name" in pith("codebook", "history", 1).out
    pith("codebook", "save", 1, "book.pith")
    assert "Run 2" in pith("codebook", "import", "book.pith").out
    pith("apply", 2, "survey.csv", "--text", "improve", "--out", "third")
    pith("export", 1, "--out", "fourth")
    assert read("third/codes.csv").equals(read("fourth/codes.csv"))
    assert set(read("third/codes.csv").query("topic == '2'")["topic_name"]) == {"My name"}


def test_the_same_seed_gives_the_same_result(pith):
    for out in ("one", "two"):
        pith("fit", "survey.csv", *QUICK, "--seed", 3, "--out", out)
    assert read("one/codes.csv").equals(read("two/codes.csv"))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"", (), "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), (), "table"),
        (b"id,score\n1,5\n2,7\n3,9\n", (), "words"),
        (None, ("--text", "rating"), "no words"),
        (None, ("--text", "nowhere"), "nowhere"),
        (None, ("--model", "gpt"), "crntm-gd"),
        (None, ("--set", "epochs=many"), "whole number"),
        (None, ("--topics", "400"), "distinct"),
        (None, ("--date", TEXT_COLUMN), "no dates"),
        (None, ("--categories", "missing.txt"), "missing.txt"),
    ],
)
def test_a_fault_is_named_and_leaves_the_database_as_it_was(
    pith, home, tmp_path, data, options, cause
):
    pith("runs")
    before = content(home)
    if data is not None:
        (tmp_path / "survey.csv").write_bytes(data)
    message = pith("fit", "survey.csv", "--encoder", "corpus", *options, status=2).err
    assert cause in message
    assert len(message.splitlines()) <= 2
    assert content(home) == before


def test_an_unknown_run_is_named(pith):
    assert "no run 7" in pith("export", 7, "--out", "out", status=2).err


def test_earlier_codes_become_topics_and_teach_the_other_rows(pith):
    table = read("survey.csv")
    # The analyst's own grouping, which no clustering would find.
    wanted = table["theme"].map({"delivery": "A|B", "price": "B", "app": "C", "fruit": "C"})
    wanted = wanted.fillna("-")[:297]
    table.assign(mine=wanted[:100]).to_csv("coded.csv", index=False)
    printed = pith("fit", "coded.csv", "--coded", "mine", "--encoder", "corpus", "--out", "out")
    assert "Learned 3 topics from 100 coded rows" in printed.err
    assert read("out/topics.csv")["name"].unique().tolist() == ["A", "B", "C"]
    found = read("out/codes.csv")["topic_ids"][:297].str.translate(str.maketrans("123", "ABC"))
    right = found.replace("", "-") == wanted
    assert right[:100].all()
    assert right[100:].mean() > 0.95
    assert not any(category.examples for category in runs.get(1).recipe.categories)

    Path("list.txt").write_text("c\nUnused\n")
    options = ("--categories", "list.txt", "--keep-to-list", "--encoder", "corpus", *BRIEFLY)
    printed = pith("fit", "coded.csv", "--coded", "mine", *options)
    assert "Made 2 new topics from the codes: “A”, “B”" in printed.err
    assert runs.load(2).names == ["c", "Unused", "A", "B"]
    table.loc[[0, 5, 200], TEXT_COLUMN] = ["No idea", "no idea", "Sorry, no idea!"]
    table.assign(mine=["Unsure", *wanted[1:5], "Unsure", *[""] * 294]).to_csv("unsure.csv")
    printed = pith("fit", "unsure.csv", "--coded", "mine", "--encoder", "corpus", "--out", "out")
    assert 'count as answers: "no idea"' in printed.err
    assert read("out/codes.csv")["status"][[200, 298]].tolist() == ["coded", "non-answer"]
    refused = pith("fit", "coded.csv", "--text", "mine", "--coded", "mine", status=2)
    assert "their own codes" in refused.err


def test_review_files_go_out_and_come_back_from_a_spreadsheet(pith, trained):
    assert json.loads(pith("accuracy", 1, "--json").out)["checked"] == 0
    assert "unknown" in pith("accuracy", 1).out
    assert "--out" in pith("review", 1, "--next", 5, status=2).err
    pith("review", 1, "--next", 20, "--out", "next.csv")
    batch = read("next.csv")
    assert (list(batch), len(batch)) == (["row", "text", "suggested", "codes"], 20)
    assert batch["text"].tolist() == views.get(1).texts(batch["row"].astype(int).to_numpy() - 1)
    assert "is empty" in pith("review", 1, "--import", "next.csv", status=2).err

    batch.loc[:14, "codes"] = ["Café", "-", *batch["suggested"][2:15].str.upper()]
    batch.assign(row=batch["row"][::-1].tolist()).to_csv("mixed.csv", index=False)
    assert "sorted without" in pith("review", 1, "--import", "mixed.csv", status=2).err
    batch[::-1].to_csv("next.csv", index=False, sep=";", encoding="cp1252")
    assert "does not have yet" in pith("review", 1, "--next", 5, "--out", "next.csv", status=2).err
    printed = pith("review", 1, "--import", "next.csv")
    assert "Made 1 new topic from the codes: “Café”" in printed.err
    assert "Learned from 15 reviewed answers" in printed.out

    pith("review", 1, "--check", 40, "--out", "next.csv")
    pith("review", 1, "--check", 40, "--out", "c.xlsx")
    check = pd.read_excel("c.xlsx", dtype=str, engine="calamine")
    assert check["row"].tolist() == read("next.csv")["row"].tolist()
    assert not set(check["row"]) & set(batch["row"][:15])
    coding = views.get(1).coding
    assert list(check) == ["row", "text", "codes", "topics_to_choose_from"]
    assert set(check["topics_to_choose_from"].dropna()) == {topic.name for topic in coding.topics}
    members = coding.members[check["row"].astype(int).to_numpy() - 1].tolil().rows
    given = ["|".join(coding.topics[k].name for k in columns) or "-" for columns in members]
    check.assign(codes=["-"] * 8 + given[8:]).to_excel("c.xlsx", index=False)
    assert "check of 40 answers drawn at random" in pith("review", 1, "--import", "c.xlsx").out
    figures = json.loads(pith("accuracy", 1, "--json").out)
    assert figures["checked"] == 40
    assert figures["f1_low"] < figures["f1"] < figures["f1_high"]
    assert figures["f1"] == pytest.approx(2 * 32 / 72, abs=0.03)
    assert {topic["recall"] for topic in figures["topics"]} <= {1, None}
    assert "corrected share" in pith("accuracy", 1).out


def test_a_review_file_that_would_miscode_or_swamp_a_run_is_refused(pith, trained):
    pith("review", 1, "--next", 20, "--out", "next.csv")
    batch = read("next.csv").assign(codes=lambda table: table["suggested"])

    def refusal(table, run=1):
        table.to_csv("back.csv", index=False)
        return pith("review", run, "--import", "back.csv", status=2).err

    sorted_in_part = [*batch["text"][:4][::-1], *batch["text"][4:]]
    assert "has the text of another row" in refusal(batch.assign(text=sorted_in_part))
    many = ["|".join(f"new {row} {n}" for n in range(30)) for row in range(20)]
    assert "605 topics" in refusal(batch.assign(codes=many))
    pith("fit", "survey.csv", "--topics", 2, "--encoder", "corpus", "--model", "lda")
    pith("apply", 1, "survey.csv")
    pith("review", 1, "--wave", 2, "--next", 20, "--out", "other.csv")
    other = read("other.csv").assign(codes=lambda table: table["suggested"])
    assert "made from run 1" in refusal(other, 2)
    assert not any(view.codebook.edits for view in views.listed())

    word = batch["text"][0].split()[0]
    codebooks.commit(
        views.get(1).codebook, [proposals.new_topic(views.get(1), (word,), (), 1).edit]
    )
    size = views.get(1).coding.sizes[-1]
    batch.to_csv("back.csv", index=False)
    review_files.take_back(views.get(1), Path("back.csv"), "back.csv", print)
    assert views.get(1).coding.sizes[-1] == size  # the file was written before this topic


def test_fit_says_what_it_left_out_and_exports_the_cells_as_they_were(pith):
    table = read("survey.csv")[:120].assign(dob="1980-03-14", refund="-$5")
    plain = table[TEXT_COLUMN].tolist()
    table[TEXT_COLUMN] = [
        f"<p>{text}</p><p>Kind regards,<br>Ann</p><p>Sent from my iPhone</p>" if row % 6 else "-99"
        for row, text in enumerate(plain)
    ]
    table[["dob", *table.columns.drop("dob")]].to_csv("noisy.csv", index=False)
    printed = pith(
        "fit", "noisy.csv", *QUICK, *BRIEFLY, "--kind", "rating=category", "--out", "out"
    )
    for said in ("Markup", "signatures (100 rows)", "“-99” (20 rows)", 'column 3, "date"'):
        assert said in printed.err
    codes, view = read("out/codes.csv"), views.get(1)
    assert codes[table.columns].equals(table)
    assert (codes["status"] == "non-answer").sum() == 20
    assert view.readable(range(1, 6)) == plain[1:6]
    assert not set(read("out/topics.csv")["word"]) & {"regards", "iphone", "ann", "br"}
    assert view.dataset.columns[4].kind == "category"

    put_back = ("--keep-boilerplate", "--answer=-99", "--missing", plain[1])
    pith("fit", "noisy.csv", *QUICK, *BRIEFLY, *put_back)
    kept = runs.get(2).info.preprocessing
    assert "iPhone" in kept.clean(table[TEXT_COLUMN][1])
    assert (kept.is_non_answer("-99"), kept.is_non_answer(plain[1])) == (False, True)


def test_apply_profiles_only_the_columns_that_it_uses(pith, trained, monkeypatch):
    profiled, profile = [], uploads.profile
    monkeypatch.setattr(
        uploads, "profile", lambda *given: profiled.append(given[2]) or profile(*given)
    )
    pith("apply", 1, "survey.csv", "--out", "out")
    assert sorted(profiled) == [TEXT_COLUMN, "date"]
    kinds = [column.kind for column in views.get(2).dataset.columns]
    assert kinds == [column.kind for column in views.get(1).dataset.columns]
