"""Names of release 0.1.0 that Pith no longer uses, on top of what replaced them.

Only the table in `moved.py` leads here.
"""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np
from scipy import sparse

from pith.charts import by_group
from pith.engine.codebook import edits as e
from pith.engine.codebook import replay
from pith.engine.codebook.replay import Outline
from pith.engine.coding import Coding
from pith.engine.coding.coder import Coder
from pith.engine.coding.comma_rules import ITEM_WORDS, find_parts
from pith.engine.coding.mentions import Mentions
from pith.engine.coding.predictions import Coded
from pith.engine.encoders.sentence import Elsewhere, open_encoder
from pith.engine.hardware import choose_device
from pith.engine.progress import SILENT, Progress
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training.recipe import Recipe
from pith.engine.training.run import Run
from pith.engine.training.training_set import TrainingSet, bags_of_words, embedded
from pith.exports.report import CHARTED_TOPICS, Section
from pith.jobs import queue
from pith.storage.database import Database
from pith.workspace import comparisons, crosstabs, views
from pith.workspace.codebooks import Codebook

ABANDONED_SECONDS = 24 * 3600


def prepare(
    cells: Sequence[str],
    recipe: Recipe,
    device: str,
    find: Callable[[str], str],
    cache: Path | None,
    progress: Progress,
    elsewhere: Callable[[str], Elsewhere] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> TrainingSet:
    found = replace(recipe, word_vectors=recipe.word_vectors and find(recipe.word_vectors))
    bags = bags_of_words(cells, found, progress)
    encoder = open_encoder(find(bags.encoder_name), device, progress, cache=cache)
    if encoder and elsewhere:
        encoder.elsewhere = elsewhere(bags.encoder_name)
    progress.stage("Embedding")
    meanwhile()
    return embedded(bags, encoder, recipe.seed, progress)


def learn(material: TrainingSet, recipe: Recipe, device: str, progress: Progress) -> Run:
    from pith.engine.training import fitting  # loads torch

    return fitting.learn(material, recipe, device, progress)


def fit(
    cells: Sequence[str],
    recipe: Recipe,
    *,
    find: Callable[[str], str] = str,
    cache: Path | None = None,
    elsewhere: Callable[[str], Elsewhere] | None = None,
    progress: Progress = SILENT,
    meanwhile: Callable[[], object] = lambda: None,
) -> Coder:
    device = choose_device(recipe.device)
    training_set = prepare(cells, recipe, device, find, cache, progress, elsewhere, meanwhile)
    run = learn(training_set, recipe, device, progress)
    return Coder(run, training_set.encoder, run.info.device)


def new_ids(edit: e.Edit) -> range:
    return edit.new_ids()


def subjects(edit: e.Edit) -> e.Subjects:
    return edit.subjects()


def summarise(edit: e.Edit, before: Outline) -> str:
    return edit.summary(before)


class Entries(Mentions):
    def __init__(self, span: np.ndarray, topic: np.ndarray, value: np.ndarray) -> None:
        super().__init__(span, topic, value)

    @property
    def value(self) -> np.ndarray:
        return self.strength


class Ledger(replay.Ledger):
    def __init__(self, coded: Coded, run: Run) -> None:
        super().__init__(coded, run)
        for mentions in self.every:
            mentions.__class__ = Entries
        self.mentions = self.key_words

    def earned(self, cutoff: float) -> Entries:
        return Entries(*vars(super().earned(cutoff)).values())

    def merge(self, edit: e.Edit) -> None:
        edit.change_rows(self, 0)

    split = assign = dismiss = merge


class _AnyView(type):
    def __instancecheck__(cls, thing: object) -> bool:
        return isinstance(thing, views.View)


class View(views.View, metaclass=_AnyView):
    def __new__(  # type: ignore[misc]
        cls,
        db: Database,
        id: int,
        run_id: int,
        revision: int,
        dataset_id: int,
        text_column: int,
        date_column: int | None,
        is_training: bool,
        codebook: Codebook,
        streams: bool = False,
    ) -> views.View:
        place = (db, id, run_id, revision, dataset_id, text_column, date_column, is_training)
        if cls is not View:  # a program's own subclass
            return object.__new__(cls)
        return (views.StreamingView if streams else views.View)(*place, codebook)


def unit(rows: np.ndarray) -> np.ndarray:
    from pith.engine.models.features import directions

    return directions(rows)


def plotly(text: str) -> str:
    return escape(text, quote=False)


def hover(text: str, width: int = 60) -> str:
    return "<br>".join(map(plotly, textwrap.wrap(text, width)))


SHORT = 3  # the most words in the typical text of such a topic
COVERED = 0.6  # of the topic's texts hold the word
FEWEST_TEXTS = 3
OWNED = 0.4  # of the texts with a word must be a topic's, for the word to be that topic's


def word_owners(counts: sparse.csr_array, main: np.ndarray) -> np.ndarray:
    """For each word, the topic (from 0) that has most of its texts; -1 if they are spread out."""
    together = (counts.sign().T @ sparse.eye_array(main.max() + 1, format="csr")[main]).toarray()
    owned = together.max(axis=1) >= OWNED * np.maximum(together.sum(axis=1), 1)
    return np.where(owned, together.argmax(axis=1), -1).astype(np.int16)


def key_words(
    counts: sparse.csr_array, lengths: np.ndarray, main: np.ndarray, families: np.ndarray
) -> dict[int, int]:
    """By word, the topic (from 0) that it stands for. `lengths` counts each text's words.

    Where many people answer just "webinars", a longer text that mentions webinars belongs to that
    topic too, though as a whole it may be closer to another.
    """
    forms = sparse.eye_array(families.max() + 1, format="csr", dtype=np.float32)[families]
    present = (counts @ forms).sign()
    overall, short = present.sum(axis=0), present[lengths <= SHORT].sum(axis=0)
    found: dict[int, int] = {}
    for topic in np.unique(main):
        own = main == topic
        if np.median(lengths[own]) > SHORT:
            continue
        holding = present[own].sum(axis=0)
        best = int((holding**2 / np.maximum(overall, 1)).argmax())
        # Most short texts with the word must be this topic's, or it would stand for several.
        exclusive = 2 * present[own & (lengths <= SHORT)][:, [best]].sum() > short[best]
        if exclusive and holding[best] >= max(FEWEST_TEXTS, COVERED * own.sum()):
            found |= {int(word): int(topic) for word in np.flatnonzero(families == best)}
    return found


LIST_SHARE = 0.12  # of the answers, for a file to be one of lists


def training_units(answers: list[str], preprocessing: Preprocessing) -> list[str]:
    """Where people often answer with lists, each list gives way to its items.

    Otherwise the lists would form a topic of their own, which says nothing.
    """
    lists = {
        answer: _list_items(answer, preprocessing) for answer in answers[:: 1 + len(answers) // 500]
    }
    if sum(map(bool, lists.values())) < LIST_SHARE * len(lists):
        return answers
    return sorted({unit for text in answers for unit in _list_items(text, preprocessing) or [text]})


def _list_items(text: str, preprocessing: Preprocessing) -> list[str]:
    parts = [text[start:end] for start, end in find_parts(text, preprocessing)]
    short = sum(len(preprocessing.words(part)) <= ITEM_WORDS for part in parts)
    return parts if short >= 0.75 * len(parts) else []


def without_overlap(centres: np.ndarray, sizes: np.ndarray) -> list[int]:
    """Which boxes to draw so that none covers another. An earlier box has the right of way."""
    kept: list[int] = []
    for index in range(len(centres)):
        apart = np.abs(centres[kept] - centres[index]) >= (sizes[kept] + sizes[index]) / 2
        if apart.any(axis=1).all():
            kept.append(index)
    return kept


NOTICEABLE = 0.1


def weighty_topics(coding: Coding) -> np.ndarray:
    """For each row, how many topics carry a noticeable part of its code."""
    return np.asarray((coding.weights >= NOTICEABLE).sum(axis=1))


def group_sections(view: views.View) -> list[Section]:
    sections, shown = [], view.coding.ranking[:CHARTED_TOPICS]
    for column in crosstabs.usual_groups(view):
        table = comparisons.by_category(view, column.position)
        chart = by_group.heatmap(view.coding, table, column.label, shown, range(len(table.labels)))
        note = comparisons.group_note(view, table)
        sections.append(Section(column.label, chart, note, by_group.GROUPS_KEY))
    return sections


def coding_jobs(run_id: int) -> list[queue.Job]:
    return [j for j in queue.listed() if j.kind == queue.APPLY and j.request["run_id"] == run_id]
