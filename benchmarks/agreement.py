"""Agreement with the codes that people gave: `pith fit --out`, scored by DATA/tools/agree.py.

    python -m benchmarks.agreement DATA OUT default|written|described|models|ablations|aside

Each cell is F1 / macro F1, and in the first three parts also / `drafted` / `share_error`.
Pith is given the text column alone. Runs and embeddings go to
PITH_HOME, so point that at a scratch folder; each corpus is then embedded once.
"""

import runpy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.results import SEEDS, Figures, Results, arguments, cell, fit, mean, print_row
from pith.engine.models.registry import DEFAULT_MODEL, MODELS
from training import surveys

CORPORA = ("nhs", "anes-problems", "nlupp-banking", "mams")
SCORES = ("f1", "macro_f1")
ALL_SCORES = (*SCORES, "drafted", "share_error")
ABLATIONS = {
    "default": (),
    "topics among whole texts": ("--set=topics_of=texts",),
    "no word states": ("--set=word_states=false",),
    "no part for the paper's objective": ("--set=objective_weight=0",),
    "the paper's form": ("--set=preset=paper",),
}


@dataclass(frozen=True)
class Tables:
    data: Path
    out: Path
    results: Results

    def run(self, name: str, *options: str, named: bool = False) -> Figures:
        key = " ".join([name, "names" if named else "unaided", *options])
        return self.results.get(key, partial(self._measure, name, options, named))

    def _measure(self, name: str, options: tuple[str, ...], named: bool) -> Figures:
        scorer = runpy.run_path(str(self.data / "tools/agree.py"))
        corpus, folder = self._corpus(name), self.out / "latest"
        table: pd.DataFrame = scorer["read"](corpus)
        texts, listed = self.out / f"{name}.csv", self.out / "categories.txt"
        table[["text"]].to_csv(texts, index=False)
        if named and not any(option.startswith("--categories") for option in options):
            listed.write_text("\n".join(scorer["code_names"](table)), encoding="utf-8")
            options += (f"--categories={listed}", "--keep-to-list")
        fit(texts, folder, options)
        return dict(scorer["agree_files"](corpus, folder / "codes.csv", folder / "topics.csv"))

    def default(self) -> None:
        """The mean of three seeds, then the topics in all, and those of a text beside people's."""
        print_row("", *CORPORA)
        for title, named in (("unaided", False), ("from the names", True)):
            runs = [[self.run(c, f"--seed={s}", named=named) for s in SEEDS] for c in CORPORA]
            means = list(map(mean, runs))
            print_row(title, *(cell(figures, ALL_SCORES) for figures in means))
            print_row(
                "topics", *(" ".join(f"{r['topics']:.0f}" for r in by_seed) for by_seed in runs)
            )
            print_row(
                "a text",
                *(f"{figures['per_text']:.1f} ({figures['people']:.1f})" for figures in means),
            )

    def written(self) -> None:
        """The model-written surveys that the encoders were not taught on."""
        names = [survey.name for survey in surveys.read(surveys.HELD_OUT)]
        print_row("", *names, "mean")
        for title, named in (("unaided", False), ("from the names", True)):
            runs = [self.run(name, "--seed=0", named=named) for name in names]
            print_row(title, *(cell(run, ALL_SCORES) for run in (*runs, mean(runs))))

    def described(self) -> None:
        """From the names, each with a description that a language model wrote."""
        runs = []
        for name in CORPORA:
            frame = pd.read_csv(self.data / "coded/model-labelled" / f"{name}-frame.csv")
            frame[["name", "description"]].to_csv(listed := self.out / "described.csv", index=False)
            runs.append(self.run(name, f"--categories={listed}", "--keep-to-list", named=True))
        print_row("with descriptions", *(cell(run, ALL_SCORES) for run in runs))

    def models(self) -> None:
        for model in MODELS:
            self._row(model, *([f"--model={model}"] if model != DEFAULT_MODEL else []))

    def ablations(self) -> None:
        """With the default's number of topics, so that only the one thing differs."""
        counts = {name: round(self.run(name, "--seed=0")["topics"]) for name in CORPORA}
        for title, options in ABLATIONS.items():
            runs = (self.run(name, f"--topics={k}", *options) for name, k in counts.items())
            print_row(title, *(cell(run, SCORES) for run in runs))

    def aside(self) -> None:
        """German reports with one of the city's categories each: long, and on one subject."""
        for options in ((), ("--set=topics_of=words",), ("--set=word_states=false",)):
            print_row(*options, cell(self.run("konstanz", "--seed=0", *options), SCORES))

    def _corpus(self, name: str) -> Path:
        if name in CORPORA:
            return self.data / "coded" / f"{name}.csv"
        if name == "konstanz":
            return self._konstanz()
        survey = next(s for s in surveys.read(surveys.HELD_OUT) if s.name == name)
        framed = [topic.name for topic in survey.topics]
        rows = [
            (
                answer.text,
                "|".join(n for n in framed if n in answer.tones),
                ("train", "test")[k % 2],
            )
            for k, answer in enumerate(survey.answers)
        ]
        table = pd.DataFrame(rows, columns=["text", "codes", "split"])
        table.to_csv(path := self.out / f"{name}-coded.csv", index=False)
        return path

    def _konstanz(self) -> Path:
        """Like the other corpora, without its catch-all and the codes on under 1% of the rows."""
        table = pd.read_csv(self.data / "field/konstanz-complaints.csv", sep=None, engine="python")
        codes = table["Kategorie"]
        common = codes.map(codes.value_counts(normalize=True)) >= 0.01
        coded = {
            "text": table["Text"],
            "codes": codes.where(common & ~codes.str.startswith("Hinweise"), ""),
            "split": ["test" if row % 2 else "train" for row in range(len(table))],
        }
        pd.DataFrame(coded).to_csv(path := self.out / "konstanz-coded.csv", index=False)
        return path

    def _row(self, title: str, *options: str) -> None:
        print_row(title, *(cell(self.run(c, "--seed=0", *options), SCORES) for c in CORPORA))


if __name__ == "__main__":
    given = arguments(__doc__, ("default", "written", "described", "models", "ablations", "aside"))
    getattr(Tables(given.data, given.out, Results(given.out / "agreement.jsonl")), given.part)()
