"""The choices that go into a run, and starting it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pith.charts import shapes
from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS, Setting, Value
from pith.engine.tables import Column
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training import categories
from pith.engine.training.recipe import MAX_SEED, MAX_TOPICS, Recipe
from pith.jobs import queue
from pith.pages.shell import navigation, tab
from pith.pages.widgets import literal, reading
from pith.workspace.data import datasets
from pith.workspace.home import encoder_names, word_vector_names

GRANULARITY = {"Far fewer": 0.4, "Fewer": 0.65, "Suggested": 1.0, "More": 1.5, "Far more": 2.3}
FEW_QUESTIONS = 4
LONG_NAME = 45  # characters; a box may cut this off, so it is also written out below


class Further(NamedTuple):
    """The other questions that are coded along with one."""

    columns: Sequence[int] = ()
    one_codebook: bool = False


def start(
    dataset: datasets.Dataset,
    text_column: int,
    recipe: Recipe,
    further: Further,
    label_column: int | None = None,
    coded_columns: Sequence[int] = (),
) -> None:
    """A question with a run of its own shares the settings, but not what fits the first alone."""
    if coded_columns and further.one_codebook:
        raise InputError("Your codes are those of one column. Switch off “One codebook for all”.")
    here, date_column = tab.this(), datasets.default_date_column(dataset.columns)
    enqueue = partial(queue.start_training, dataset, date_column=date_column)
    pooled, apart = (further.columns, ()) if further.one_codebook else ((), further.columns)
    here.watched.add(
        enqueue(
            text_column,
            recipe,
            label_column=label_column,
            coded_columns=coded_columns,
            further_columns=pooled,
        )
    )
    shared = replace(recipe, preprocessing=None, categories=(), keep_to_list=False)
    for position in apart:
        try:
            here.watched.add(enqueue(position, shared))
        except InputError as error:
            here.outcome = InputError(f"“{dataset.columns[position].label}”: {error}")


def choose_file(
    listed: Sequence[datasets.Dataset], **details: Any
) -> tuple[datasets.Dataset, bool]:
    """The chosen file, and whether it only stands in for one that has just gone.

    A click that comes with such a rerun was meant for the other file.
    """
    labels = {d.id: f"{d.name} · {literal.counted(d.rows, 'row')} · no. {d.id}" for d in listed}
    lost = navigation.lost(labels, "dataset")
    chosen = navigation.choose("File", labels, "dataset", **details)
    if lost:
        st.warning(f"File no. {lost} has been deleted or read another way, so another is shown.")
    return next(dataset for dataset in listed if dataset.id == chosen), bool(lost)


def choose_text_column(dataset: datasets.Dataset) -> int:
    """Remembered for each file, from page to page. The address counts columns from 1."""
    # Open text first: a survey can have a hundred columns, and few of them worth choosing.
    offered = sorted(dataset.columns, key=lambda column: column.kind != "text")
    labels = {column.position + 1: column.title for column in offered}
    guess = (dataset.text_column or 0) + 1
    number = navigation.choose("Column with the texts", labels, "column", guess, scope=dataset.id)
    if len(labels[number]) > LONG_NAME:
        literal.caption(labels[number])
    return number - 1


def further_questions(dataset: datasets.Dataset, text_column: int) -> Further:
    """The ticks are remembered for each first question, from page to page."""
    others = [column for column in dataset.of_kind("text") if column.position != text_column]
    if not others:
        return Further()
    label = f"Also code: {literal.counted(len(others), 'more open question')} in this file"
    key, forms = f"also-{dataset.id}-{text_column}", tab.this().forms
    with st.expander(label, expanded=len(others) <= FEW_QUESTIONS or key in forms):
        ticked = [
            column.position
            for column in others
            if st.checkbox(
                literal.markdown(shapes.shortened(column.title, 250)),
                key=f"{key}-{column.position}",
                persist_state="session",
            )
        ]
        if not ticked:
            return Further()
        forms[key] = True  # so that no page folds a tick out of sight
        one_codebook = st.toggle(
            "One codebook for all",
            key=f"{key}-pooled",
            persist_state="session",
            help="For columns that answer one question, such as a first and a second mention. "
            "Otherwise each gets topics of its own, with the same model and settings.",
        )
    return Further(ticked, one_codebook)


def choose_column(label: str, offered: list[Column], key: str, **details: Any) -> int | None:
    labels = {column.position: column.label for column in offered}
    chosen: int | None = st.selectbox(
        label, list(labels), format_func=labels.__getitem__, key=key, placeholder="None", **details
    )
    return chosen


def choose_topics() -> tuple[int | None, float]:
    """An exact number of topics, or how far to lean from the suggested number."""
    how_many, exact = st.columns([2, 1], gap="medium")
    topics = exact.number_input("Or exactly", 1, MAX_TOPICS, None, placeholder="Automatic")
    lean = how_many.select_slider(
        "How many topics", list(GRANULARITY), "Suggested", disabled=topics is not None
    )
    return topics, GRANULARITY[lean]


def choose_boilerplate(dataset: datasets.Dataset, text_column: int) -> list[str]:
    """Footers and disclaimers start ticked."""
    ignored, usual = [], datasets.stored_preprocessing(dataset, text_column).ignore
    for number, found in enumerate(datasets.stored_boilerplate(dataset, text_column)):
        label = f"Ignore “{shapes.shortened(found.pattern, 90)}”, repeated in {found.rows:,} rows"
        if _leave_out(label, f"ignore-{dataset.id}-{text_column}-{number}", found.pattern in usual):
            ignored.append(found.pattern)
    return ignored


def choose_cleaning(dataset: datasets.Dataset, text_column: int) -> dict[str, Any]:
    """Say what will be left out of the texts, and let it be put back. For a `Preprocessing`."""
    key, left = f"{dataset.id}-{text_column}", datasets.stored_omissions(dataset, text_column)
    usual = datasets.stored_preprocessing(dataset, text_column)
    rows = partial(literal.counted, noun="row")
    label = f"Ignore quoted replies, greetings and signatures, in {rows(left.mail)}"
    mail = usual.mail and _leave_out(label, f"mail-{key}", True)
    ignored = choose_boilerplate(dataset, text_column)
    found = {code: f"{code} ({rows(count)})" for code, count in left.missing.most_common()}
    taken = list(found) and st.multiselect(
        "Taken as missing, and so in no base",
        list(found),
        list(found),
        lambda code: found.get(code, code),
        f"missing-{key}",
        help="Take one away to have it coded like an answer, or type another.",
        accept_new_options=True,
        persist_state="session",
    )
    if left.markup:
        st.caption(f"Markup is taken out of {rows(left.markup)}; exports keep it.")
    seen = {code.casefold() for code in found}
    others = (code for code in usual.missing if code.casefold() not in seen)
    return {"mail": mail, "ignore": tuple(ignored), "missing": (*taken, *others)}


def _leave_out(label: str, key: str, ticked: bool) -> bool:
    explanation = "It is left out when finding topics. Your export keeps it."
    return st.checkbox(literal.markdown(label), ticked, key, explanation, persist_state="session")


def choose_words(dataset: datasets.Dataset, text_column: int, ignored: list[str]) -> Preprocessing:
    key = f"{dataset.id}-{text_column}"
    base = reading.choose_language(dataset, text_column)
    stop = st.text_input("More stop words", key=f"stop-{key}", placeholder="acme, ticket")
    spans = st.text_area(
        "More boilerplate to ignore, one a line",
        key=f"spans-{key}",
        placeholder="Sent from my *",
        height=70,
    )
    non_answers = st.text_area(
        "Non-answers, one a line",
        "\n".join(base.non_answers),
        key=f"non-answers-{key}-{'-'.join(base.languages)}",
        help="Rows that say only this keep their place, but form no topic.",
    )
    return replace(
        base,
        extra_stop_words=(*entries(stop, ","), *base.extra_stop_words),
        ignore=(*ignored, *entries(spans, "\n")),
        non_answers=entries(non_answers, "\n"),
    )


def choose_machinery() -> dict[str, Any]:
    """Only names are offered: a browser cannot point at a path on the server."""
    left, right = st.columns(2)
    return {
        "encoder": left.selectbox(
            "Sentence encoder",
            encoder_names(),
            None,
            placeholder="To suit the language",
            help="`corpus` learns from your own texts and needs no download.",
        ),
        "word_vectors": right.selectbox(
            "Word vectors",
            word_vector_names(),
            None,
            placeholder="From the encoder",
            help="Put GloVe, word2vec or fastText text files in the data folder's `encoders`.",
        ),
        "device": left.selectbox(
            "Device", ["auto", "cpu", "cuda"], help="auto: a GPU if there is one."
        ),
        "seed": right.number_input("Seed", 0, MAX_SEED, 0, help="The same seed, the same result."),
    }


def choose_settings(model: str) -> dict[str, Value]:
    """A widget for each setting that the model declares."""
    chosen: dict[str, Value] = {}
    places = st.columns(2)
    for index, setting in enumerate(MODELS[model].settings):
        preset = chosen.get("preset")
        with places[index % 2]:
            key = f"set-{model}-{preset}-{setting.name}"
            chosen[setting.name] = _widget(setting, setting.default_for(preset), key)
    return chosen


def _widget(setting: Setting, default: Value, key: str) -> Value:
    details: dict[str, Any] = {"key": key, "help": f"{setting.help} (`{setting.name}`)"}
    if setting.kind is bool:
        return st.toggle(setting.label, bool(default), **details)
    if setting.choices:
        start = setting.choices.index(str(default))
        return str(st.selectbox(setting.label, setting.choices, start, **details))
    low, high = (None if end is None else setting.kind(end) for end in (setting.low, setting.high))
    details["format"] = "%g" if setting.kind is float else "%d"
    number: float = st.number_input(setting.label, low, high, setting.kind(default), **details)
    return number


def entries(text: str, separator: str) -> tuple[str, ...]:
    return tuple(entry.strip() for entry in text.split(separator) if entry.strip())


def choose_categories() -> dict[str, Any]:
    """The fields of a recipe that start it from categories; none if there are no categories."""
    typed = st.text_area(
        "Categories, one a line, with keywords after a colon if you like",
        placeholder="Delivery: late, courier\nPrices\nThe app",
    )
    upload = st.file_uploader(
        "Or a file: one a line, or columns name, description, keywords and examples"
    )
    if upload:
        listed = categories.read(upload.getvalue(), upload.name)
    elif typed.strip():
        listed = categories.from_lines(typed)
    else:
        return {}
    literal.chips(category.name for category in listed)
    further = st.toggle(
        "Find further topics beside these",
        True,
        help="If off, texts that fit no category are marked uncertain.",
    )
    return {"categories": listed, "keep_to_list": not further}


def earlier_codes(dataset: datasets.Dataset, text_column: int, recipe: Recipe) -> list[int]:
    """The positions of the columns with the analyst's codes."""
    labels = {
        c.position: c.label for c in dataset.columns if c.position != text_column and c.filled
    }
    chosen = st.multiselect(
        "Columns with your codes",
        list(labels),
        format_func=labels.__getitem__,
        key=f"coded-{dataset.id}-{text_column}",
        placeholder="One with the codes' names, or a 0/1 column for each code",
        help="Join an answer's codes with `|`, write `-` where none fits, and leave the rows that "
        "you have not read blank. The codes become the topics, and Pith codes the other rows.",
    )
    try:
        earlier = queue.stored_codes(dataset, text_column, chosen, recipe)
    except InputError as error:
        literal.error(error)
        return chosen
    if earlier:
        rows, codes = len(earlier.said), len(earlier.names)
        st.caption(f"{literal.counted(rows, 'row')} coded, with {literal.counted(codes, 'code')}:")
        literal.chips(earlier.names)
    return chosen
