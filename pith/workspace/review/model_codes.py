"""Have a language model code answers, and learn from its codes."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from pith.engine.assistant import sampling
from pith.engine.assistant.asking import Assistant, commonest, tokens_for
from pith.engine.assistant.coding import CodingTask, Mentions, tried
from pith.engine.assistant.prompts import UnfitError
from pith.engine.codebook import edits as e
from pith.engine.codebook import tones
from pith.engine.codebook.replay import apply_codebook
from pith.engine.errors import InputError
from pith.engine.progress import SILENT, Progress, Slice
from pith.engine.review import choosing, learning
from pith.engine.sentiment.judge import Tone
from pith.engine.tables.table import count
from pith.engine.vectors import evenly
from pith.storage.codings import OnSaved
from pith.workspace.coding import codebooks, recoding, sentiments, views
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.home import cached
from pith.workspace.review import checks, reviews

MOST = 5000  # answers at a time; learning takes no more
POOL = 5000  # among which the scorer's doubts are looked for
LISTED_ROWS = 10
SURE, FEWEST_SURE = 0.9, 20  # a confidence, and how many such answers can tell against a model
CHOSEN = "\0chosen"  # kept beside the replies, under what no answer is


def outgoing(view: View, rows: Sequence[int] | np.ndarray) -> list[str]:
    return list(map(sampling.outgoing, view.readable(np.asarray(rows, np.int64))))


def question(view: View) -> str:
    return sampling.outgoing(view.wording)


def task(view: View) -> CodingTask:
    topics = [topic for topic in view.coding.topics if not topic.is_other]
    return CodingTask(question(view), topics)


@cached(4)
def trial(view: View) -> dict[int, str]:
    """Rows whose topic is beyond doubt, each with its name."""
    offered = reviews.offered(view) & ~view.coding.by_model
    texts = partial(outgoing, view)
    found = sampling.plain_rows(view.predictions, view.coding, offered, texts)
    # Once it has coded every answer, its own codes are all that there is to go by.
    found = found or sampling.plain_rows(
        view.predictions, view.coding, reviews.offered(view), texts
    )
    if not found:
        raise InputError(
            "No answer has just one topic, so the model cannot be tried. Review a few first."
        )
    return {row: view.coding.topics[column].name for row, column in found.items()}


def passed(view: View, assistant: Assistant, progress: Progress) -> CodingTask:
    """Raises UnfitError if the model fails its trial."""
    progress.stage("Trying the model")
    plain = trial(view)
    texts = dict(zip(outgoing(view, list(plain)), plain.values(), strict=True))
    return tried(assistant, task(view), texts, progress)


def open_rows(view: View) -> np.ndarray:
    """One for each answer that no person has coded, and no model by all of today's topics."""
    coding = view.coding
    is_labelled = coding.by_model & (np.diff(coding.unasked.indptr) == 0)
    is_open = sampling.sendable(view.predictions, coding) & ~coding.read & ~is_labelled
    rows = np.flatnonzero(is_open & reviews.offered(view))
    if not len(rows):
        raise InputError(
            "No answer is left for the assistant: each is coded, waits in a check, or has over "
            f"{sampling.LONGEST_ANSWER:,} characters."
        )
    return np.asarray(choosing.distinct(view.predictions.hashes, rows)[0])


def checked_rows(view: View) -> np.ndarray:
    """Those of the latest check that a person has coded, and the model has not."""
    rows = checks.without_model_codes(view)
    if not len(rows := rows[sampling.sendable(view.predictions, view.coding)[rows]]):
        raise InputError("There is no checked answer that the assistant has not coded.")
    return np.asarray(rows)


def tokens(view: View, rows: np.ndarray, most: int) -> int:
    """About so many for `most` of these rows, with the trial and the controls."""
    alone, sample = outgoing(view, list(trial(view))), outgoing(view, evenly(rows, 300))
    total = sum(task(view).prompt([text]).tokens for text in alone)
    return total + round(1.1 * tokens_for(task(view), sample) * most / max(len(sample), 1))


def code(
    view: View,
    assistant: Assistant,
    model: str,
    most: int,
    worker: recoding.Worker,
    progress: Progress,
) -> tuple[list[e.Edit], str]:
    """The edits for up to `most` answers, the trial's among them, and a note on any that failed.

    The first half are a spread. The scorer learns from those, and the rest are what it then doubts.
    """
    pool, asking = open_rows(view), passed(view, assistant, progress)
    alone, hashes = np.array(list(trial(view)), np.int64), view.predictions.hashes
    right = {control.text: control.alone for control in asking.controls}
    texts = zip(alone.tolist(), outgoing(view, alone), strict=True)
    said = {row: right[text] for row, text in texts if text in right and row in pool}
    pool, left, faults = np.setdiff1d(pool, alone), max(most - len(alone), 0), dict[int, str]()
    # Any review changes which answers would be chosen, and a resumed job must keep to its own.
    earlier = assistant.recall(asking, [CHOSEN]).get(CHOSEN, [])
    chosen = pool if len(pool) <= left else pool[np.isin(hashes[pool], earlier)][:left]

    def ask(rows: np.ndarray, part: Progress) -> None:
        assistant.keep(asking, {CHOSEN: hashes[chosen].tolist()})
        try:
            said.update(_asked(view, assistant, asking, rows, faults, part))
            _require_topics(view, said)
        except UnfitError:
            assistant.forget(asking, outgoing(view, chosen))
            raise

    progress.stage("Asking")
    offered = np.isin(np.arange(len(hashes)), np.setdiff1d(pool, chosen))
    spread = choosing.teaching_rows(
        view.predictions,
        view.coding,
        -(-left // 2) - len(chosen),
        offered,
        by_doubt=bool(view.coding.by_model.any()),  # which have been a spread
    )
    chosen = np.hstack([chosen, spread])
    rounds = 1 if len(chosen) == min(left, len(pool)) else 2
    ask(chosen, Slice(progress, 0, rounds))
    if rounds == 2:
        rest = np.setdiff1d(pool, chosen)
        doubted = _doubted(
            view, _coded(view, model, said, faults), rest, left - len(chosen), worker
        )
        chosen = np.hstack([chosen, doubted])
        ask(doubted, Slice(progress, 1, 2))
    coded, missed = _coded(view, model, said, faults), len(set(outgoing(view, alone)) - set(right))
    on_trial = f"In its trial it missed {missed} of {len(alone)} plain answers. " * bool(missed)
    return [coded, *_toned(view, coded, said)], (on_trial + _note(faults)).strip()


def code_checked(
    view: View, assistant: Assistant, model: str, progress: Progress
) -> tuple[list[e.Edit], str]:
    """People's codes overrule these, which serve only to measure the model."""
    rows, asking, faults = checked_rows(view), passed(view, assistant, progress), dict[int, str]()
    progress.stage("Asking")
    said = _asked(view, assistant, asking, rows, faults, progress)
    return [_coded(view, model, said, faults)], _note(faults)


def learn(
    view: View,
    edits: Sequence[e.Edit],
    worker: recoding.Worker,
    progress: Progress = SILENT,
    on_saved: OnSaved | None = None,
) -> str:
    """Store the edits with what they teach, as one change, beside what was reviewed meanwhile."""
    progress.stage("Learning")
    now = views.get(view.id)
    if reviews.shaping(now.codebook.edits) != reviews.shaping(view.codebook.edits):
        raise InputError(
            "The topics were changed while the assistant was at work, so its codes do not fit. "
            "Start it again."
        )
    return reviews.learn(now, worker, progress, on_saved, first=edits)


def take_back(view: View) -> None:
    """Strike out the latest model-labelled codes and every learning since, under later edits."""
    edits = list(zip(view.codebook.ids, view.codebook.edits, strict=True))
    start = max(n for n, (_, edit) in enumerate(edits) if isinstance(edit, e.ModelCoded))
    theirs = e.ModelCoded | e.ModelToned | e.Learn
    codebooks.strike_out(view.codebook, [n for n, x in edits[start:] if isinstance(x, theirs)])


def _require_topics(view: View, said: Mapping[int, Mentions]) -> None:
    """A model can pass on plain answers and give up on the rest, which would empty the topics."""
    coding = view.coding
    sure = [row for row in said if coding.confidence[row] >= SURE and not coding.uncoded[row]]
    if len(sure) >= FEWEST_SURE and 2 * (none := sum(not said[row] for row in sure)) > len(sure):
        raise UnfitError(
            f"The model found no topic in {none} of {len(sure)} answers that Pith is sure of."
        )


def _asked(
    view: View,
    assistant: Assistant,
    asking: CodingTask,
    rows: np.ndarray,
    faults: dict[int, str],
    progress: Progress,
) -> dict[int, Mentions]:
    """Adds to `faults`. Masking can make an answer the same as one of the trial's."""
    texts = dict(zip(rows.tolist(), outgoing(view, rows), strict=True))
    found = assistant.ask(asking, list(texts.values()), progress)
    faults |= {row: found.faults[text] for row, text in texts.items() if text in found.faults}
    return {row: found.results[text] for row, text in texts.items() if text in found.results}


def _doubted(
    view: View, coded: e.ModelCoded, pool: np.ndarray, most: int, worker: recoding.Worker
) -> np.ndarray:
    """By a scorer that has learned these codes. Only a sample is recoded, and none of it stored."""
    edits, hashes = [*view.codebook.edits, coded], view.predictions.hashes
    learned, before = reviews.lesson(view, edits, worker), e.drafting(edits)
    is_known = np.isin(hashes, coded.texts) | view.coding.read | view.coding.by_model
    known = evenly(choosing.distinct(hashes, np.flatnonzero(is_known))[0], choosing.MOST_REVIEWED)
    rows = np.union1d(evenly(pool, max(POOL, 2 * most)), known)
    sample = view.unedited.predictions.take(rows), pa.chunked_array([view.texts(rows)], pa.string())
    found = worker(partial(learning.recode, learning=learned, before=before, rows=sample))
    predictions = sample[0].recoded(found, learned.key)
    coding = apply_codebook(view.run, predictions, e.condensed([*edits, learned]), sample[1])
    return np.asarray(rows[choosing.teaching_rows(predictions, coding, most, np.isin(rows, pool))])


def _coded(
    view: View, model: str, said: Mapping[int, Mentions], faults: Mapping[int, str]
) -> e.ModelCoded:
    if not said:
        raise InputError(f"The model coded no answer. {_note(faults)}".strip())
    ids = {topic.name: topic.id for topic in view.coding.topics}
    topics = tuple(tuple(sorted(map(ids.__getitem__, mentions))) for mentions in said.values())
    return e.ModelCoded(model, tuple(view.predictions.hashes[list(said)].tolist()), topics)


def _toned(view: View, coded: e.ModelCoded, said: Mapping[int, Mentions]) -> list[e.Edit]:
    ids = {topic.name: topic.id for topic in view.coding.topics}
    by_mention = {
        (row, ids[name]): Tone[tone.upper()].value
        for row, mentions in said.items()
        for name, tone in mentions.items()
    }
    if not by_mention or view.setup.sentiment == setups.OFF:
        return []
    view = view if view.judge else sentiments.work_out(view)
    toned = tones.toned(view.predictions, view.after(coded), view.cues, by_mention)
    return [e.ModelToned(**vars(toned))]


def _note(faults: Mapping[int, str]) -> str:
    if not faults:
        return ""
    rows = ", ".join(f"{row + 1}" for row in sorted(faults)[:LISTED_ROWS])
    rows += ", …" * (len(faults) > LISTED_ROWS)
    return (
        f"It could not code {count(len(faults), 'answer')} (row{'s' * (len(faults) > 1)} {rows}): "
        f"its reply {commonest(faults.values())}. Those keep Pith's codes."
    )
