"""Train: choose what to train, and watch the jobs."""

from dataclasses import replace

import streamlit as st

from pith.engine import hardware
from pith.engine.errors import InputError
from pith.engine.models.registry import DEFAULT_MODEL, MODELS
from pith.engine.training.recipe import Recipe
from pith.jobs import forecasts, supervisor
from pith.pages.shell import navigation, tab
from pith.pages.widgets import job_cards, literal, starting
from pith.workspace.data import datasets


def main() -> None:
    st.title("Train")
    listed = datasets.listed()
    if not listed:
        st.info("Add a file first, or try the sample.")
        navigation.link("data", "Add a file")
        return
    form, queue = st.columns(2, gap="large")
    with queue:
        st.subheader("Jobs")
        job_cards.show_jobs()
    with form:
        st.subheader("A new run")
        try:
            _form(*starting.choose_file(listed))
        except InputError as error:
            literal.error(error)


def _form(dataset: datasets.Dataset, is_stand_in: bool) -> None:
    text_column = starting.choose_text_column(dataset)
    if not tab.this().watched:  # whoever waits for one result is unlikely to start another
        supervisor.expect_job((dataset.id, text_column))
    topics, granularity = starting.choose_topics()
    model = st.selectbox(
        "Model",
        list(MODELS),
        list(MODELS).index(DEFAULT_MODEL),
        format_func=lambda name: MODELS[name].title,
        key="model",
        bind="query-params",
    )
    st.caption(MODELS[model].when)
    cleaning = starting.choose_cleaning(dataset, text_column)
    further = starting.further_questions(dataset, text_column)
    start = st.button("Find topics", type="primary", icon=":material/play_arrow:")
    outcome = st.container()

    with st.expander("Start from my categories"):
        guided = starting.choose_categories()
    with st.expander("Learn from rows that I have coded"):
        coded = starting.earlier_codes(dataset, text_column, Recipe(**guided))
    with st.expander("Language, stop words and non-answers"):
        chosen = starting.choose_words(dataset, text_column, cleaning.pop("ignore"))
        preprocessing = replace(chosen, **cleaning)
    with st.expander("Advanced settings"):
        label_column = starting.choose_column(
            "Labels to score against",
            [c for c in dataset.columns if c.position != text_column and c.filled > c.distinct > 1],
            f"label-{dataset.id}",
            index=None,
            help="Adds NMI and classifier accuracy to the run. Labels are never used in training.",
        )
        machinery, settings = starting.choose_machinery(), starting.choose_settings(model)

    recipe = Recipe(
        model, topics, granularity, settings, preprocessing=preprocessing, **machinery, **guided
    )
    forecast = forecasts.of_training(datasets.cells(dataset.id).column(text_column), recipe)
    outcome.caption(
        f"{'The first question' if further.columns else 'This'} should take {forecast}."
    )
    if recipe.device != "cpu" and (advice := hardware.unused_gpu()):
        with outcome:
            literal.note(advice)
    if start and not is_stand_in:
        try:
            starting.start(dataset, text_column, recipe, further, label_column, coded)
        except InputError as error:
            with outcome:
                literal.error(error)
        if tab.this().outcome:  # a further question was refused
            st.rerun()


if __name__ == "__main__":
    main()
