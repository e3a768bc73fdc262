"""Every model by name, with its settings as data: the form, `--set` and validation come from them.

Importing this loads neither torch nor scikit-learn.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Protocol, cast

import numpy as np

from pith.engine.errors import InputError
from pith.engine.models.codes import measure, split_rows
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import word_space
from pith.engine.models.labels import Labels, Prior
from pith.engine.models.result import Model, Saved, Settings, Task, Trained, device_of
from pith.engine.models.thresholds import THRESHOLDS, Thresholds
from pith.engine.progress import SILENT, Progress

Value = int | float | str | bool

_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """One thing the user may change about a model."""

    name: str
    label: str
    kind: type
    default: Value
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    help: str = ""
    paper: Value | None = None  # the default under `preset=paper`, where it differs

    def default_for(self, preset: object) -> Value:
        return self.paper if preset == "paper" and self.paper is not None else self.default

    def parse(self, given: object) -> Value:
        """The legal value that `given` stands for; it may be text, as typed after `--set`."""
        text = str(given).strip().lower()
        if self.kind is bool:
            if text not in _SWITCH:
                raise self._refusal(given, "true or false")
            return _SWITCH[text]
        if self.kind is str:
            if text not in self.choices:
                raise self._refusal(given, "one of " + ", ".join(self.choices))
            return text
        return self._parse_number(text)

    def _parse_number(self, text: str) -> int | float:
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        whole = self.kind is int
        legal = f"a {'whole ' if whole else ''}number from {low:g} to {high:.10g}"
        try:
            number = float(text)
        except ValueError:
            raise self._refusal(text, legal) from None
        if not low <= number <= high or (whole and not number.is_integer()):
            raise self._refusal(text, legal)
        return int(number) if whole else number

    def _refusal(self, given: object, legal: str) -> InputError:
        return InputError(f"The setting {self.name} must be {legal}, not '{given}'.")


def resolve(
    model: str, declared: Sequence[Setting], given: Mapping[str, object]
) -> dict[str, Value]:
    """A value for every declared setting: the one given, or the chosen preset's default."""
    known = {setting.name: setting for setting in declared}
    for name in given:
        if name not in known:
            raise InputError(
                f"The model {model} has no setting '{name}'. It has: {', '.join(known)}."
            )
    chosen = {name: known[name].parse(value) for name, value in given.items()}
    preset = chosen.get("preset")
    return {name: chosen.get(name, known[name].default_for(preset)) for name in known}


TRAINING_TEXTS = Setting(
    "training_texts", "Most texts to learn from", int, 40_000, 100, 10_000_000,
    help="A larger file is learned from a random sample of this size. Every row is still coded.",
)  # fmt: skip

# fmt: off
NEURAL = (
    Setting("preset", "Recipe", str, "context", choices=("context", "paper"),
            help="'context' is taught by clusters of the texts' meanings, or by your categories. "
                 "'paper' has no teacher: the published objective, on words and word vectors."),
    Setting("word_states", "Read each word in its context", bool, True, paper=False,
            help="A text gets every topic that one of its words speaks for. "
                 "Switched off, a text is read only as a whole."),
    Setting("topics_of", "Find topics among", str, "auto", choices=("auto", "words", "texts"),
            help="'words' suits answers with several subjects, and 'texts' those with one each. "
                 "'auto' chooses by how cleanly the texts fall into groups."),
    Setting("epochs", "Epochs", int, 7, 1, 1000, paper=10,
            help="Passes over the texts. Under 'context', each is 16 steps for the dictionary."),
    Setting("learning_rate", "Learning rate", float, 0.015, 1e-6, 1.0, paper=0.01,
            help="The size of each training step. Lower it if training diverges."),
    Setting("batch_size", "Texts in each step", int, 256, 2, 65_536, paper=128,
            help="Larger batches are faster on a GPU."),
    Setting("neighbours", "Neighbours of each text", int, 10, 1, 200,
            help="How many similar texts lend each text their context. Small files use fewer."),
    Setting("smoothing", "Rounds of averaging over neighbours", int, 20, 0, 100,
            help="More rounds give broader, smoother topics."),
    Setting("lexical_weight", "Weight of wording beside meaning", float, 0.45, 0.0, 3.0,
            help="Raise it when topics hinge on exact terms, such as product names."),
    Setting("marker_weight", "Weight of words that mark a topic", float, 0.7, 0.0, 3.0,
            help="Neighbours are found a second time, heeding such words; 0 skips that."),
    Setting("context_weight", "Weight of the clusters' labels", float, 2.5, 0.0, 100.0,
            help="How closely the scorer follows the clusters or categories."),
    Setting("objective_weight", "Weight of the words' evidence", float, 1.0, 0.0, 100.0,
            help="How much it matters that the dictionary explains the texts' words."),
    TRAINING_TEXTS,
)

CRNTM = (
    *(replace(s, paper=0.005) if s.name == "learning_rate" else s for s in NEURAL),
    Setting("gates", "Topic controller", bool, True,
            help="Lets each text's code leave out the topics that it is not about."),
    Setting("gate_alpha", "Gate prior, alpha", float, 0.1, 0.01, 10.0, paper=0.5,
            help="Under 'paper', higher values keep more gates open."),
    Setting("gate_beta", "Gate prior, beta", float, 2.0, 0.01, 10.0, paper=0.5,
            help="Under 'paper', higher values keep more gates shut."),
    Setting("gaussian_kl", "Weight of the prior on proportions", float, 0.01, 0.0, 10.0, paper=0.1,
            help="Under 'paper', higher values pull every text towards the same mix of topics."),
    Setting("beta_kl", "Weight of the prior on gates", float, 0.01, 0.0, 10.0, paper=0.1,
            help="Higher values pull every gate, or under 'context' its spread, to the prior."),
)

COMPONENTS = Setting("components", "Gaussians in each topic", int, 25, 1, 100,
                     help="More let a topic cover words that lie far apart in meaning.")

def _lasso(default: float) -> Setting:
    return Setting("lasso", "Penalty on each word's topics", float, default, 0.0, 20.0,
                   help="Higher values leave each word fewer topics.")

def _group_lasso(default: float) -> Setting:
    return Setting("group_lasso", "Penalty on each text's topics", float, default, 0.0, 20.0,
                   help="Higher values leave each text fewer topics.")

NSTC = (*NEURAL, _lasso(1.0))
NSTCE = (
    *NSTC,
    Setting("encoder_weight", "Weight of the one-step encoder", float, 1.0, 0.0, 100.0,
            help="How closely word codes must follow what a single layer predicts from the words."),
)
NGSTC = (*NEURAL, _group_lasso(1.0))
NSTCSG = (*NEURAL, _lasso(0.6), _group_lasso(0.4))

STC = (
    Setting("epochs", "Passes over the texts", int, 30, 1, 1000,
            help="Each pass updates the codes, then the dictionary."),
    _lasso(0.0001),
    Setting("document_lasso", "Penalty on each text's topics", float, 0.3, 0.001, 20.0,
            help="Higher values leave each text fewer topics."),
    Setting("coupling", "Pull of a text on its words", float, 0.3, 0.001, 100.0,
            help="Higher values keep each word's code closer to its text's."),
    TRAINING_TEXTS,
)

LDA = (
    Setting("epochs", "Passes over the texts", int, 10, 1, 1000,
            help="Small files get more, so that every run takes enough steps."),
    Setting("topic_prior", "Prior on a text's topics", float, 0.1, 0.0001, 1.0,
            help="Lower values leave each text fewer topics."),
    Setting("word_prior", "Prior on a topic's words", float, 0.01, 0.0001, 1.0,
            help="Lower values leave each topic fewer words."),
    TRAINING_TEXTS,
)
# fmt: on


class Family(Protocol):
    """What a model's module defines."""

    def fit(self, task: Task) -> tuple[Model, list[dict[str, float]]]:
        """The trained model and its figures for each epoch."""

    def load(self, saved: Saved, device: str) -> Model: ...


@dataclass(frozen=True)
class ModelSpec:
    name: str
    title: str
    when: str
    settings: tuple[Setting, ...]
    module: str  # in this package; imported only to train or load
    has_controller: bool = False

    def family(self) -> Family:
        return cast(Family, import_module(f"{__package__}.{self.module}"))


_SPECS = (
    ModelSpec(
        "crntm-gd",
        "CRNTM-GD",
        "The best start for most files: clear topics, and few of them for each text.",
        CRNTM,
        "crntm",
        has_controller=True,
    ),
    ModelSpec(
        "crntm-gmd",
        "CRNTM-GMD",
        "Codes like CRNTM-GD, and shows a broad topic's several groups of words; slower.",
        (*CRNTM, COMPONENTS),
        "crntm",
        has_controller=True,
    ),
    ModelSpec(
        "nstc", "NSTC", "Gives the same topics, with a sparse code for each word.", NSTC, "nstc"
    ),
    ModelSpec(
        "nstce",
        "NSTCE",
        "Like NSTC, with word codes that follow the wording more closely.",
        NSTCE,
        "nstc",
    ),
    ModelSpec(
        "ngstc",
        "NGSTC",
        "Like NSTC, when all the words of a text should share its few topics.",
        NGSTC,
        "nstc",
    ),
    ModelSpec(
        "nstcsg",
        "NSTCSG",
        "Like NSTC, with few topics both for each word and for each text.",
        NSTCSG,
        "nstc",
    ),
    ModelSpec(
        "stc",
        "STC",
        "A baseline to compare with: sparse codes from word counts alone.",
        STC,
        "stc",
    ),
    ModelSpec(
        "lda",
        "LDA",
        "A baseline to compare with: the classic topic model, from word counts alone.",
        LDA,
        "lda",
    ),
)
MODELS = {spec.name: spec for spec in _SPECS}
DEFAULT_MODEL = "crntm-gd"


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise InputError(f"There is no model '{name}'. Choose one of: {', '.join(MODELS)}.")
    return MODELS[name]


def resolve_settings(name: str, given: Mapping[str, object]) -> dict[str, Value]:
    """All the model's settings: those given, checked, and the preset's defaults for the rest."""
    return resolve(name, find_model(name).settings, given)


def train(
    name: str,
    corpus: Corpus,
    word_vectors: np.ndarray,
    *,
    topics: int,
    settings: Settings,
    seed: int,
    thresholds: Thresholds = THRESHOLDS,
    device: str = "cpu",
    progress: Progress = SILENT,
    teachers: Sequence[Labels] = (),
    prior: Prior | None = None,
    space: np.ndarray | None = None,
) -> Trained:
    """Train on distinct texts. `word_vectors` has a row for each column of the counts.

    With `teachers`, a scorer is fitted to their labels, and the paper's objective fits the
    dictionary beside it. `space` is the word space of an earlier model, to stay in.
    """
    settings = resolve_settings(name, settings)
    if teachers:
        check_teachable(settings)
    limit = int(settings["training_texts"])
    _check_size(corpus, topics, limit)
    seed %= 2**32  # the range that NumPy, torch and scikit-learn all accept
    learned, held_out = split_rows(len(corpus), topics, limit, seed)
    if len(learned) + len(held_out) < len(corpus):
        progress.note(
            f"Learning from a random {len(learned):,} of {len(corpus):,} texts; all will be coded."
        )
    task = Task(
        corpus.take(learned),
        word_vectors,
        word_space(word_vectors) if space is None else space,
        topics,
        settings,
        thresholds,
        seed,
        device,
        progress,
        teachers,
        prior,
    )
    model, history = find_model(name).family().fit(task)
    progress.stage("Measuring")
    device = device_of(model) or "cpu"
    metrics = measure(model, task.corpus, corpus.take(held_out))
    return Trained(model, history, metrics, device)


def has_scorer(settings: Settings) -> bool:
    """Whether a model with these resolved settings is taught, or finds its topics by itself."""
    return settings.get("preset") == "context"


def check_teachable(settings: Settings) -> None:
    if not has_scorer(settings):
        raise InputError(
            "Starting from categories needs a neural model with the context recipe. "
            f"Choose {DEFAULT_MODEL} with its default settings."
        )


def load_model(name: str, saved: Saved, device: str = "cpu") -> Model:
    settings = resolve_settings(name, saved.settings)
    family = find_model(name).family()
    try:
        return family.load(replace(saved, settings=settings), device)
    except (KeyError, RuntimeError) as error:  # torch's word for an array of another shape
        raise InputError(
            "This codebook is damaged: its weights do not fit its model. Save it again where it "
            "was made."
        ) from error


def _check_size(corpus: Corpus, topics: int, limit: int) -> None:
    texts = min(len(corpus), limit)
    if texts < 2:
        raise InputError("Finding topics takes at least two different texts. Add more rows.")
    if corpus.counts.shape[1] == 0:
        raise InputError("The texts hold no words to learn from. Choose another column.")
    if not 1 <= topics <= texts:
        raise InputError(
            f"Cannot find {topics} topics in {texts:,} different texts. "
            f"Ask for between 1 and {texts:,}."
        )
