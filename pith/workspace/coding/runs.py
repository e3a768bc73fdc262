"""List, load and delete runs, and put their metrics in plain words."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pith.engine.coding.coder import Coder
from pith.engine.errors import InputError
from pith.engine.hardware import choose_device
from pith.engine.legacy.coders import coder_type
from pith.engine.progress import SILENT, Progress
from pith.engine.training.recipe import Recipe
from pith.engine.training.run import Run, RunInfo
from pith.storage import backups, tables
from pith.storage import runs as stored
from pith.storage.database import Database
from pith.workspace.home import (
    cached,
    database,
    embeddings_folder,
    graphs_folder,
    resolve_name,
    sweep,
)


@dataclass(frozen=True)
class RunRecord:
    """A stored run without its arrays."""

    id: int
    source: str  # the name of the file it was trained on
    question: str  # the name of that file's text column
    created: datetime
    info: RunInfo
    asked: Recipe = field(default_factory=Recipe)

    @property
    def recipe(self) -> Recipe:
        """What a retraining starts from."""
        return self.info.settled(self.asked)


def get(run_id: int) -> RunRecord:
    return _described(stored.get(database(), run_id))


def listed() -> list[RunRecord]:
    return [_described(row) for row in stored.newest_first(database())]


def load(run_id: int) -> Run:
    return _load(database(), run_id)


def delete(run_id: int) -> None:
    """Delete a run with its codebook, codings and jobs. The files stay."""
    with suppress(InputError):  # another tab was first
        backups.remove_run_from_copies(database().path, stored.get(database(), run_id))
    stored.remove(database(), run_id)
    sweep()
    database().empty_log()


@cached(4)
def _load(db: Database, run_id: int) -> Run:
    row, names, arrays = stored.whole(db, run_id)
    return Run.from_stored(RunInfo.from_json(row.info), names, arrays)


def _described(row: tables.Run) -> RunRecord:
    created = datetime.fromtimestamp(row.created)
    asked = Recipe.from_json(row.recipe) if row.recipe else Recipe()
    return RunRecord(row.id, row.source, row.question, created, RunInfo.from_json(row.info), asked)


@dataclass(frozen=True)
class Score:
    key: str
    label: str
    help: str  # with the technical term
    format: str

    def of(self, info: RunInfo) -> str:
        if self.key not in info.metrics:
            return "not measured"
        value = info.metrics[self.key]
        return "not enough data" if value is None else format(value, self.format)


# fmt: off
WORD_SPARSITY = Score(
    "word_sparsity", "Topics a word leaves out",
    "Word-code sparsity ratio: the share of exact zeros in the model's codes for words.", ".0%",
)
DOCUMENT_SPARSITY = Score(
    "document_sparsity", "Topics an answer leaves out",
    "Document-code sparsity ratio: the share of exact zeros in the document codes.", ".0%",
)
SCORES = (
    Score("coherence", "Words fit together",
          "Coherence (NPMI): how often a topic's top words go together. Higher is better.", ".3f"),
    Score("diversity", "Topics differ",
          "Diversity: the share of top words that are not repeated. Higher is better.", ".0%"),
    Score("perplexity", "Surprise at new answers",
          "Perplexity of held-out answers. Lower is better; compare it on one file only.", ",.0f"),
    WORD_SPARSITY,
    DOCUMENT_SPARSITY,
    Score("nmi", "Agrees with labels",
          "NMI between main topics and your labels, from 0 to 1. Higher is better.", ".3f"),
    Score("accuracy", "Predicts labels",
          "Accuracy of a linear SVM on the codes of held-out answers. Higher is better.", ".1%"),
)
# fmt: on


def measured_scores(*infos: RunInfo) -> list[Score]:
    """The scores that any of some runs has: those on labels only if labels were given."""
    return [score for score in SCORES if any(score.key in info.metrics for info in infos)]


def device_for(run_id: int, wanted: str, progress: Progress = SILENT) -> str:
    """For further work with a run. If the CPU was chosen for it, "auto" keeps to that."""
    is_chosen = wanted == "auto" and get(run_id).asked.device == "cpu"
    return choose_device("cpu" if is_chosen else wanted, progress.note)


def open_coder(
    run_id: int, *, device: str = "cpu", cached: bool = False, progress: Progress = SILENT
) -> Coder:
    cache = embeddings_folder() if cached else None
    run = load(run_id)
    return coder_type(run).open(
        run,
        find=resolve_name,
        device=device,
        cache=cache,
        progress=progress,
        graphs=graphs_folder(),
    )
