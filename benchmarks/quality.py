"""The quality of Pith's topics: `pith fit --out`, scored by DATA/tools/score.py.

    python -m benchmarks.quality DATA OUT default|models|ablations|aside

Each cell is NMI / accuracy / word quality / strict NPMI. Runs and embeddings go to PITH_HOME,
so point that at a scratch folder; each corpus is then embedded once.
"""

import json
import runpy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.results import (
    CORPORA,
    SCORES,
    SEEDS,
    Figures,
    Results,
    arguments,
    cell,
    fit,
    mean,
    print_row,
)
from pith.engine.coding import topic_counts
from pith.engine.models.registry import DEFAULT_MODEL, MODELS
from pith.engine.text.words import word_families
from pith.engine.topics.words import top_words
from pith.workspace.coding import views

ABLATIONS = {
    "the scorer alone": ("objective_weight=0",),
    "no word states": ("word_states=false",),
    "no gates": ("gates=false",),
    "no second search": ("marker_weight=0",),
    "no wording in either search": ("marker_weight=0", "lexical_weight=0"),
    "no averaging over neighbours": ("smoothing=0",),
    "no context at all": ("preset=paper",),
}
PLAIN = (
    "marker_weight=0",
    "lexical_weight=0",
    "smoothing=0",
    "objective_weight=0",
    "word_states=false",
)
# Parts of banking77: labels, texts of the first label, and the power by which later ones shrink.
SUBSETS = {
    "40 texts": (5, 8, 0),
    "150 texts": (10, 15, 0),
    "800 texts": (20, 40, 0),
    "skewed": (60, 220, 0.7),
}


def unranked_words(view: views.View) -> pd.DataFrame:
    """The top words by their counts alone. Pith also ranks them by NPMI, which then scores them."""
    run, reading = view.run, view.run.info.preprocessing
    families = word_families(run.words, reading.language, reading.other_languages)
    ranked = top_words(*topic_counts(view.predictions, view.coding), families=families, cohesion=0)
    rows = [
        (topic.id, rank, run.words[word])
        for topic, by_count, shown in zip(view.coding.topics, ranked, view.words(), strict=True)
        for rank, word in enumerate([w for w, _ in by_count] or [w.position for w in shown], 1)
    ]
    return pd.DataFrame(rows, columns=["topic", "rank", "word"])


@dataclass(frozen=True)
class Tables:
    data: Path
    out: Path
    results: Results

    def corpus(self, name: str) -> Path:
        return self.data / "corpora" / f"{name}.csv"

    def run(self, file: Path, topics: int, model: str, seed: int = 0, *settings: str) -> Figures:
        key = " ".join([file.stem, model, str(seed), *settings])
        options = [f"--topics={topics}", f"--model={model}", f"--seed={seed}"]
        options += [f"--set={setting}" for setting in settings]
        return self.results.get(key, partial(self._measure, key, file, options))

    def _measure(self, key: str, file: Path, options: list[str]) -> Figures:
        folder = self.out / "latest"
        fit(file, folder, options)
        codes = folder / "codes.csv"
        np.save(self.out / f"{key}.npy", pd.read_csv(codes, usecols=["topic"])["topic"].fillna(0))
        scorer = runpy.run_path(str(self.data / "tools/score.py"))["score_files"]
        run = json.loads((folder / "run.json").read_bytes())
        view = views.get(run["coded"]["id"])
        unranked_words(view).to_csv(folder / "unranked.csv", index=False)
        unranked = scorer(file, codes, folder / "unranked.csv")
        return {
            **run["metrics"],
            **scorer(file, codes, folder / "topics.csv"),
            **{f"unranked {name}": unranked[name] for name in ("quality", "npmi")},
            "counted": view.coding.members.nnz / view.coding.base,
        }

    def default(self) -> None:
        """The mean of three seeds, and how well their main topics agree."""
        shown = (
            *SCORES,
            "unranked quality",
            "unranked npmi",
            "counted",
            "document_sparsity",
            "coverage",
        )
        print_row("corpus", *shown, "agreement")
        for name, topics in CORPORA.items():
            figures = mean([self.run(self.corpus(name), topics, DEFAULT_MODEL, s) for s in SEEDS])
            mains = [self._main_topics(name, seed) for seed in SEEDS]
            pairs = combinations(mains, 2)
            agreement = fmean(normalized_mutual_info_score(*pair) for pair in pairs)
            scores = [*(figures[score] for score in shown), agreement]
            print_row(name, *(f"{score:.3f}" for score in scores))

    def models(self) -> None:
        for model in MODELS:
            print_row(model, *map(cell, self._on_each(model)))

    def ablations(self) -> None:
        """Each cell ends with the held-out perplexity."""
        for title, settings in {"default": (), **ABLATIONS}.items():
            runs = self._on_each(DEFAULT_MODEL, *settings)
            print_row(
                title, *(f"{cell(run, SCORES[:2])} / {run['perplexity']:.0f}" for run in runs)
            )

    def aside(self) -> None:
        """Other files: the default, then plain clusters of embeddings."""
        for file, topics in self._other_files():
            runs = [self.run(file, topics, DEFAULT_MODEL, 0, *given) for given in ((), PLAIN)]
            sizes = np.bincount(self._main_topics(file.stem, 0), minlength=topics + 1)[1:]
            extremes = f"{sizes.min()} to {sizes.max()}"
            print_row(file.stem, topics, *(cell(run, SCORES[:2]) for run in runs), extremes)

    def _other_files(self) -> Iterator[tuple[Path, int]]:
        table = pd.read_csv(self.corpus("banking77"), dtype=str, keep_default_na=False)
        rank = pd.Series(pd.factorize(table["label"])[0])
        place = rank.groupby(rank).cumcount()
        for name, (labels, most, fall) in SUBSETS.items():
            rows = (rank < labels) & (place < most / (rank + 1) ** fall)
            table[rows].to_csv(self.out / f"{name}.csv", index=False)
            yield self.out / f"{name}.csv", labels
        yield self.corpus("thucnews-zh"), 10

    def _main_topics(self, name: str, seed: int) -> np.ndarray:
        return np.asarray(np.load(self.out / f"{name} {DEFAULT_MODEL} {seed}.npy"), dtype=int)

    def _on_each(self, model: str, *settings: str) -> list[Figures]:
        return [self.run(self.corpus(name), k, model, 0, *settings) for name, k in CORPORA.items()]


if __name__ == "__main__":
    given = arguments(__doc__, ("default", "models", "ablations", "aside"))
    tables = Tables(given.data, given.out, Results(given.out / "quality.jsonl"))
    getattr(tables, given.part)()
