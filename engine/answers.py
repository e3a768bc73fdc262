"""Which cells hold something to code, and whether there is enough of it to train on."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from pith.engine.coded import Status
from pith.engine.errors import InputError
from pith.engine.progress import SILENT, Progress
from pith.engine.text.parts import training_units
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.words import choose_vocabulary

# Topics have settled long before this many texts; past it, a sample trains and every row is coded.
MAX_TRAINING_TEXTS = 50_000


def statuses(texts: Sequence[str], preprocessing: Preprocessing) -> np.ndarray:
    """Whether each cleaned text is blank, a non-answer, or to be coded."""
    status = {
        text: Status.NON_ANSWER if preprocessing.is_non_answer(text) else Status.CODED
        for text in set(texts)
    }
    status[""] = Status.BLANK
    return np.array([status[text] for text in texts], np.int8)


def distinct_answers(cells: Sequence[str], preprocessing: Preprocessing) -> list[str]:
    """Each cleaned answer once, sorted, so that neither repeats nor row order sway a model."""
    texts = sorted({preprocessing.clean(cell) for cell in set(cells)})
    return list(compress(texts, statuses(texts, preprocessing) == Status.CODED))


def training_texts(
    cells: Sequence[str], preprocessing: Preprocessing, seed: int, progress: Progress = SILENT
) -> list[str]:
    """What a model learns from. The check before a job asks this too, so the two cannot differ."""
    answers = training_units(distinct_answers(cells, preprocessing), preprocessing)
    texts = training_sample(answers, seed)
    if len(texts) < len(answers):
        progress.note(
            f"The model learns from a random sample of {len(texts):,} of the {len(answers):,} "
            "distinct texts. Every row is coded."
        )
    return texts


def training_sample(answers: list[str], seed: int) -> list[str]:
    if len(answers) <= MAX_TRAINING_TEXTS:
        return answers
    chosen = np.random.default_rng(seed).choice(len(answers), MAX_TRAINING_TEXTS, replace=False)
    return [answers[index] for index in np.sort(chosen)]


def checked_vocabulary(
    documents: Sequence[Sequence[str]], preprocessing: Preprocessing, topics: int | None
) -> list[str]:
    """The vocabulary of distinct answers, or the reason why they cannot be trained on."""
    if not documents:
        raise InputError(
            "This column has no words: every cell is blank or a non-answer. "
            "Choose the column that holds the texts."
        )
    words = choose_vocabulary(documents, preprocessing.stop_words())
    if not words:
        raise InputError(
            "This column has no words to build topics from, only numbers, signs, stop words or "
            "words that occur once. Choose the column that holds the texts."
        )
    if len(documents) == 1:
        raise InputError(
            "This column holds only one distinct answer, so there are no topics to tell apart. "
            "Choose another column, or add more texts."
        )
    if topics and topics > len(documents):
        raise InputError(
            f"{topics} topics were asked for, but there are only {len(documents)} distinct "
            "answers. Ask for fewer topics, or for auto."
        )
    return words
