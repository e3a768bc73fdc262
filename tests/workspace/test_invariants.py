"""The four things that always hold, under any file and any edits."""

import csv
import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pith import exports
from pith.engine.codebook import edits as e
from pith.engine.codebook.outline import Outline
from pith.engine.codebook.replay import apply_codebook
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.progress import Stages
from pith.engine.tables import ReadOptions
from pith.engine.training.recipe import Recipe
from pith.jobs import training
from pith.workspace import codebooks, datasets, runs, views
from tests.generated import THEMES
from tests.workspace.reading import rows_by_id, verdicts

# The run is only read, or put back as it was, so the examples may share it.
sharing_a_run = settings(
    max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture]
)

WORDS = " ".join(THEMES.values()).split()
cells = st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), max_size=12
) | st.sampled_from(
    ["=1+1", "-x", "007", "NA", "n/a", " ", "1e5", '"', "a\r\nb", "1234567890123456789"]
)
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
texts = cells | phrases | st.lists(phrases, min_size=2, max_size=3).map(", ".join)


def draw_edits(data, view):
    """Edits that can follow one another."""
    outline, edits = Outline(view.run), []
    rows = st.integers(0, len(view.coded) - 4)
    hashes = st.lists(rows.map(lambda r: int(view.coded.hashes[r])), min_size=1, max_size=9).map(
        tuple
    )
    vector = rows.map(lambda row: tuple(view.coded.whole.vectors[row].tolist()))
    rule = st.builds(
        e.Rule,
        st.tuples(st.sampled_from(WORDS)),
        st.tuples(vector),
        st.floats(0.3, 0.9),
        st.sampled_from(["all", "uncertain", "closer"]),
        hashes,
    )
    for step in range(data.draw(st.integers(0, 6))):
        topic, name = st.sampled_from([t.id for t in outline.topics]), st.just(f"=Name {step}")
        pieces, first = st.just((f"a{step}", f"b{step}")), st.just(outline.last_id + 1)
        edit = data.draw(
            st.builds(e.Rename, topic, name)
            | st.builds(e.Hide, topic, st.booleans())
            | st.builds(e.Cutoff, st.floats(0, 1))
            | st.builds(e.Merge, topic, st.tuples(topic), name)
            | st.builds(e.Split, topic, pieces, st.tuples(vector, vector), first)
            | st.builds(e.Assign, topic, hashes, st.sampled_from(["move", "tag", "untag"]))
            | st.builds(e.Dismiss, hashes)
            | st.builds(e.Add, name, vector, rule, first)
            | st.builds(e.Extend, topic, rule)
        )
        try:
            outline.apply(edit)
        except InputError:
            continue
        edits.append(edit)
    return edits


def as_csv(rows):
    sink = io.StringIO(newline="")
    csv.writer(sink, quoting=csv.QUOTE_ALL).writerows(rows)
    return sink.getvalue().encode()


@sharing_a_run
@given(st.lists(st.tuples(cells, texts), min_size=1, max_size=12))
def test_rows_out_equal_rows_in(view, rows):
    rows = [[f"r{number}", *row] for number, row in enumerate(rows)]
    options = ReadOptions(encoding="utf-8", separator=",", skip_rows=0, header_rows=1)
    upload = datasets.read(as_csv([["id", "topic", "text"], *rows]), "in.csv", options)
    wave = views.get(training.apply(view.run_id, training.Texts(upload, 2), Stages({})))

    exact = pd.read_parquet(io.BytesIO(exports.to_bytes(wave, "codes.parquet")))
    assert exact.iloc[:, :3].to_numpy().tolist() == rows
    written = exports.to_bytes(wave, "codes.csv").decode("utf-8-sig")
    header, *body = csv.reader(io.StringIO(written, newline=""))
    assert header[:4] == ["id", "topic", "text", "pith_topic"]
    for out, given_row in zip(body, rows, strict=True):
        assert all(a in (b, f"'{b}") for a, b in zip(out, given_row, strict=False))


@sharing_a_run
@given(st.data(), st.lists(texts, min_size=1, max_size=6))
def test_a_code_depends_on_the_text_and_the_codebook_alone(view, data, typed):
    edits, coder = draw_edits(data, view), runs.open_coder(view.run_id)
    stored = [e.from_json(e.to_json(edit)) for edit in edits]

    def code(batch):
        cells = pa.chunked_array([batch], pa.string())
        return verdicts(apply_codebook(view.run, coder.code(batch), stored, cells))

    rows = np.array(
        data.draw(st.lists(st.integers(0, len(view.coded) - 1), min_size=1, max_size=5))
    )
    batch = [*typed, *view.texts(rows), *typed]
    together = code(batch)
    assert together == [code([text])[0] for text in batch]
    in_file = verdicts(view.after(*edits))
    assert together[len(typed) : -len(typed)] == [in_file[row] for row in rows]


@settings(sharing_a_run, max_examples=60)
@given(st.data())
def test_codes_are_consistent_and_untouched_topics_keep_their_rows(view, data):
    *earlier, last = draw_edits(data, view) or [e.Describe(1, "")]
    before, coding = view.after(*earlier), view.after(*earlier, last)
    members, weights, answered = (
        coding.members.toarray() > 0,
        coding.weights.toarray(),
        coding.answered,
    )
    coded = coding.status == Status.CODED
    assert (members.any(axis=1) == coded).all()
    assert members[coded, coding.main[coded]].all()
    assert (weights.argmax(axis=1) == coding.main)[answered].all()
    assert (weights[members] > 0).all()
    assert ((weights > 0).sum(axis=1) <= np.maximum(3, members.sum(axis=1))).all()
    assert np.allclose(weights.sum(axis=1), answered, atol=1e-4)
    assert ((coding.confidence >= 0) & (coding.confidence <= 1)).all()

    takes_rows = isinstance(last, e.Add | e.Extend) and last.rule.reach == "closer"
    if not (takes_rows or isinstance(last, e.Cutoff | e.Assign | e.Dismiss)):
        old, new = rows_by_id(before), rows_by_id(coding)
        untouched = (set(old) & set(new)) - {getattr(last, "topic", None)}
        assert all(old[topic] == new[topic] for topic in untouched)


@settings(sharing_a_run, max_examples=10)
@given(st.data())
def test_ids_names_and_counts_agree_in_every_export(view, data):
    edits = tuple(draw_edits(data, view))
    revision = 1 + hash(edits) % 2**32
    view = replace(
        view, revision=revision, codebook=codebooks.Codebook(view.run_id, revision, edits)
    )
    coding = view.coding
    names = {topic.id: topic.name for topic in coding.topics}
    sizes = dict(zip(names, coding.sizes.tolist(), strict=True))

    table = pd.read_parquet(io.BytesIO(exports.to_bytes(view, "codes.parquet")))
    listed = Counter(int(k) for ids in table["topic_ids"] if ids for k in ids.split("|"))
    assert listed == +Counter(sizes)
    named = table.dropna(subset="topic")
    assert named["topic"].map(names).tolist() == named["topic_name"].tolist()
    book = pd.read_excel(io.BytesIO(exports.to_bytes(view, "codes.xlsx")), None, engine="calamine")
    summary = book["Summary"].dropna(subset="topic").set_index("topic")
    assert (summary["name"].to_dict(), summary["count"].to_dict()) == (names, sizes)
    assert {k: book["Codes"][f"{k}: {name}"].sum() for k, name in names.items()} == sizes


@settings(max_examples=25)
@given(st.binary(max_size=60) | st.lists(st.tuples(cells, texts), max_size=8).map(as_csv))
def test_any_input_gives_a_result_or_a_message(data):
    before = (len(datasets.listed()), len(runs.listed()))
    try:
        upload = datasets.read(data, "in.csv")
        column = datasets.require_text_column(upload.text_column)
        recipe = Recipe(encoder="corpus", settings={"epochs": 1})
        result = training.train(training.Texts(upload, column), recipe, Stages({}))
    except InputError as error:
        assert len(str(error).split()) > 6
        assert (len(datasets.listed()), len(runs.listed())) == before
    else:
        assert len(views.get(result).coding.status) == len(upload.table.cells)
