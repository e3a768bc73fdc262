"""`pith fit` and `pith apply`."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pith.cli import terminal
from pith.cli.terminal import TerminalProgress, print_result
from pith.engine.errors import InputError
from pith.engine.progress import CODING_STAGES, TRAINING_STAGES
from pith.jobs.processes import loading_the_detector, without_collecting

if TYPE_CHECKING:
    from pith.engine.tables import ReadOptions
    from pith.engine.text.preprocessing import Preprocessing
    from pith.jobs.cluster import Cluster
    from pith.workspace.datasets import Upload

SCHEDULER = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."
)


@click.command()
@terminal.TEXT
@terminal.DATE
@terminal.KIND
@click.option("--label", metavar="COLUMN", help="Score against these labels; never trained on.")
@click.option("--model", metavar="NAME", help="See `pith models`.")
@click.option("--topics", metavar="N|auto", default="auto", show_default=True)
@click.option("--granularity", default=1.0, help="With auto: 0.5 for fewer topics, 2 for more.")
@click.option(
    "--categories",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Start from these: one name a line, or columns name, keywords and examples.",
)
@click.option("--keep-to-list", is_flag=True, help="Find no topics beyond the categories.")
@click.option(
    "--coded",
    metavar="COLUMN",
    help="Learn from the rows that have codes here: names joined by |, or - for none.",
)
@click.option("--seed", default=0, show_default=True)
@terminal.DEVICE
@click.option("--encoder", metavar="NAME|DIR|corpus", help="Default: one for the language.")
@click.option("--word-vectors", metavar="FILE", help="GloVe, word2vec or fastText, as text.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A model's setting.")
@terminal.LANGUAGE
@click.option("--stop-word", multiple=True, help="Keep a word out of the topics. Repeatable.")
@click.option("--ignore", multiple=True, help="Boilerplate to leave out; * stands for anything.")
@click.option("--keep-boilerplate", is_flag=True, help="Keep quoted replies, signatures, footers.")
@click.option("--missing", multiple=True, help="Add a value to the missing-value codes.")
@click.option("--non-answer", multiple=True, help="Add a phrase to the non-answers.")
@click.option("--answer", multiple=True, help="Take one off the non-answers or missing codes.")
@SCHEDULER
@terminal.OUT
@terminal.takes_a_file
def fit(file: Path, reading: "ReadOptions", out: Path | None, **given: Any) -> None:
    """Find the topics of a file, and code its rows.

    Example: pith fit tickets.csv --text subject --topics 30 --out results
    """
    with without_collecting(), nullcontext() if given["language"] else loading_the_detector():
        from pith.engine.tables import doubt_about, find_column
        from pith.engine.tables.guessing import close_call, rank_text_columns
        from pith.engine.tables.table import count
        from pith.engine.training import categories
        from pith.engine.training.recipe import Recipe
        from pith.jobs import training
        from pith.workspace import datasets
        from pith.workspace.earlier_codes import EarlierCodes
        from pith.workspace.home import pinned_name

        upload = terminal.with_kinds(datasets.read_path(file, reading), given["kinds"])
    names = upload.table.names
    coded = [upload.columns[find_column(names, given["coded"])]] if given["coded"] else []
    ranked = [] if given["text"] else upload.likeliest_texts
    if coded and ranked:
        ranked = rank_text_columns(upload.table, [c for c in upload.columns if c not in coded])
    guess = next((column.position for column in ranked), None)
    text = datasets.require_text_column(
        find_column(names, given["text"]) if given["text"] else guess
    )
    label = find_column(names, given["label"]) if given["label"] else None
    date = _date_column(upload, given["date"])
    recipe = Recipe(
        model=given["model"] or Recipe.model,
        topics=_topic_count(given["topics"]),
        granularity=given["granularity"],
        settings=_settings(given["settings"]),
        seed=given["seed"],
        device=given["device"],
        encoder=pinned_name(given["encoder"]),
        word_vectors=pinned_name(given["word_vectors"]),
        categories=categories.read(listed, listed.name) if (listed := given["categories"]) else (),
        keep_to_list=given["keep_to_list"],
    )
    texts = training.Texts(upload, text, date)
    earlier = EarlierCodes.read(coded, texts.column, text, recipe.categories) if coded else None
    (earlier.added_to(recipe) if earlier else recipe).check()
    progress = _begin(upload, date, out, TRAINING_STAGES)
    if ranked and (doubt := doubt_about(ranked[0]) or close_call(ranked)):
        progress.note(doubt)
    recipe = replace(recipe, preprocessing=(cleaning := _preprocessing(upload, text, given)))

    with _cluster(given) as cluster:
        coding_id = training.train(
            texts, recipe, progress, label_column=label, cluster=cluster, earlier=earlier
        )
    if earlier:
        topics, rows = count(len(earlier.names), "topic"), count(len(earlier.said), "coded row")
        progress.note(f"Learned {topics} from {rows}. `pith review --check` measures how well.")
    if cleaning.mail or set(cleaning.ignore) - set(given["ignore"]):
        progress.note("To put the boilerplate back, give --keep-boilerplate.")
    _end(coding_id, out, progress)


@click.command()
@click.argument("run")
@terminal.TEXT
@terminal.DATE
@terminal.KIND
@terminal.DEVICE
@SCHEDULER
@terminal.OUT
@terminal.takes_a_file
def apply(run: str, file: Path, reading: "ReadOptions", out: Path | None, **given: Any) -> None:
    """Code another file, or a folder of Parquet files, with a run's codebook.

    Example: pith apply 3 next-wave.csv --out wave-2
    """
    with without_collecting():
        from pith.engine.tables import find_column
        from pith.jobs import training
        from pith.workspace import datasets, runs

    record = runs.get(terminal.run_id(run))
    upload = terminal.with_kinds(datasets.read_path(file, reading), given["kinds"])
    if given["text"]:
        position = find_column(upload.table.names, given["text"])
    else:
        position = upload.asking(record.question)
    upload = replace(upload, known_text_column=position)
    date_column = _date_column(upload, given["date"])
    progress = _begin(upload, date_column, out, CODING_STAGES)
    texts = training.Texts(upload, position, date_column)
    with _cluster(given) as cluster:
        coding = training.apply(record.id, texts, progress, device=given["device"], cluster=cluster)
    _end(coding, out, progress)


def _cluster(given: dict[str, Any]) -> "AbstractContextManager[Cluster | None]":
    from pith.jobs.cluster import connect

    return connect(given["scheduler"], given["device"]) if given["scheduler"] else nullcontext()


def _begin(
    upload: "Upload", date: int | None, out: Path | None, shares: dict[str, int]
) -> TerminalProgress:
    from pith import exports
    from pith.engine.tables import date_notes

    if out:
        exports.check_folder(out)
    progress = TerminalProgress(shares)
    progress.notes += upload.table.notes
    if date is not None:
        progress.notes += date_notes(upload.column(date))
    progress.stage("Reading")
    return progress


def _end(coding_id: int, out: Path | None, progress: TerminalProgress) -> None:
    from pith import exports
    from pith.workspace import views

    progress.finish()
    view = views.get(coding_id).streaming()
    if out:
        exports.to_folder(view, out)
    print_result(view)


def _date_column(upload: "Upload", given: str | None) -> int | None:
    from pith.engine.tables import find_column

    if not given:
        return upload.date_column
    column = upload.column(find_column(upload.table.names, given))
    if column.kind != "date":
        raise InputError(
            f'The column "{column.label}" holds no dates. Choose another for --date, or, if only '
            f"a few of its cells are dates, add --kind {column.position + 1}=date."
        )
    if column.needs_date_order:
        raise InputError(
            f'In "{column.label}", day and month cannot be told apart. '
            "Give --date-order dmy or mdy."
        )
    return column.position


def _preprocessing(upload: "Upload", text: int, given: dict[str, Any]) -> "Preprocessing":
    from pith.engine.text import language
    from pith.workspace import datasets

    detected = datasets.detect_preprocessing(
        upload.table.spool.column(text),
        given["language"],
        keep_boilerplate=given["keep_boilerplate"],
    )
    language.release_detector()
    answers = {phrase.casefold() for phrase in given["answer"]}
    listed = (*detected.non_answers, *given["non_answer"])
    return replace(
        detected,
        extra_stop_words=(*given["stop_word"], *detected.extra_stop_words),
        ignore=tuple(dict.fromkeys((*given["ignore"], *detected.ignore))),
        missing=tuple(
            c for c in (*given["missing"], *detected.missing) if c.casefold() not in answers
        ),
        non_answers=tuple(phrase for phrase in listed if phrase.casefold() not in answers),
    )


def _topic_count(given: str) -> int | None:
    try:
        return None if given.lower() == "auto" else int(given)
    except ValueError:
        raise InputError(f"--topics takes a whole number or auto, not '{given}'.") from None


def _settings(pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--set takes KEY=VALUE, such as preset=paper, not '{pair}'.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
