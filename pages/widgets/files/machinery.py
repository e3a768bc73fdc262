"""The choice of a model, and of what it runs on."""

from typing import Any

import streamlit as st

from pith.engine.models.registry import DEFAULT_MODEL, MODELS, Setting, Value
from pith.engine.training.recipe import MAX_SEED
from pith.workspace.data import datasets
from pith.workspace.home import encoder_names, word_vector_names


def choose_model() -> str:
    model = st.selectbox(
        "Model",
        list(MODELS),
        list(MODELS).index(DEFAULT_MODEL),
        format_func=lambda name: MODELS[name].title,
        key="model",
        bind="query-params",
    )
    st.caption(MODELS[model].when)
    return model


def choose_labels(dataset: datasets.Dataset, text_column: int) -> int | None:
    others = (column for column in dataset.columns if column.position != text_column)
    labels = {c.position: c.label for c in others if c.filled > c.distinct > 1}
    return st.selectbox(
        "Labels to score against",
        list(labels),
        None,
        labels.__getitem__,
        f"label-{dataset.id}",
        "Adds NMI and classifier accuracy to the run. Labels are never used in training.",
        placeholder="None",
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
            help="`corpus` learns from your own answers and needs no download.",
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
