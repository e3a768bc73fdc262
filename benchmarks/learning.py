"""Learning from reviews, and checking a coding, with a corpus's own coders as the reviewer.

    python -m benchmarks.learning DATA OUT coded|choosing|checking

coded     `pith fit --coded` on the first 100 and 300 rows, beside a logistic regression
choosing  300 rows of Pith's choosing, in batches of 50, beside 300 random ones
checking  how often the 95% intervals of a check of 300 answers hold the truth

Cells are F1 / macro F1 by DATA/tools/agree.py. Only train rows are ever reviewed, but in
`checking`. Runs and embeddings go to PITH_HOME, so point that at a scratch folder.
"""

import json
import runpy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.agreement import CORPORA, SCORES
from benchmarks.results import SEEDS, Figures, Results, arguments, cell, fit, mean, print_row
from pith.engine.codebook import edits as e
from pith.engine.review import choosing
from pith.workspace.coding import codebooks, recoding, runs, views
from pith.workspace.review import checks, reviews

REVIEWED, BATCH, CHECKS = 300, 50, 400


@dataclass(frozen=True)
class Corpus:
    name: str
    data: Path
    out: Path

    @cached_property
    def scorer(self):
        return runpy.run_path(str(self.data / "tools/agree.py"))

    @cached_property
    def table(self):
        return self.scorer["read"](self.data / "coded" / f"{self.name}.csv")

    @cached_property
    def names(self) -> list[str]:
        return list(self.scorer["code_names"](self.table))

    @cached_property
    def truth(self) -> np.ndarray:
        return np.asarray(self.scorer["indicators"](self.table["codes"], self.names))

    @cached_property
    def is_test(self) -> np.ndarray:
        return np.asarray(self.table["split"] == "test")

    def fit(self, coded: int) -> views.View:
        """From the names, and the codes of the first rows."""
        file, listed = self.out / f"{self.name}.csv", self.out / "categories.txt"
        given = self.table["codes"].replace("", "-").where(self.table.index < coded, "")
        self.table[["text"]].assign(given=given).to_csv(file, index=False)
        listed.write_text("\n".join(self.names), encoding="utf-8")
        options = [f"--categories={listed}", "--keep-to-list", *["--coded=given"] * bool(coded)]
        fit(file, self.out / "latest", options)
        return views.of_run(json.loads((self.out / "latest/run.json").read_bytes())["id"])

    def score(self, given: np.ndarray) -> Figures:
        figures = self.scorer["agreement"](given[self.is_test] > 0, self.truth[self.is_test])
        return {name: float(value) for name, value in figures.items()}

    def review(self, view: views.View, rows: np.ndarray) -> list[e.Edit]:
        return reviews.review(view, {r: (np.flatnonzero(self.truth[r]) + 1).tolist() for r in rows})

    def coded(self, rows: int) -> Figures:
        self.fit(rows)
        files = (self.out / "latest" / name for name in ("codes.csv", "topics.csv"))
        return dict(self.scorer["agree_files"](self.data / "coded" / f"{self.name}.csv", *files))

    @cached_property
    def draft(self) -> views.View:
        return self.fit(0)

    def regression(self, rows: int) -> Figures:
        """On Pith's own embeddings, with each name as a row and the classes balanced."""
        coder = runs.open_coder(self.draft.run_id, cached=True)
        vectors = coder.embed(self.table["text"].tolist())
        known = np.vstack([vectors[:rows], coder.embed([n.replace("_", " ") for n in self.names])])
        wanted = np.vstack([self.truth[:rows], np.eye(len(self.names))])
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
        return self.score(np.column_stack([model.fit(known, y).predict(vectors) for y in wanted.T]))

    def taught(self, seed: int | None) -> Figures:
        """By random rows, or without a seed by those that Pith chooses."""
        view = self.draft
        worker = recoding.here(runs.open_coder(view.run_id, cached=True))
        for _ in range(REVIEWED // BATCH if seed is None else 1):
            if seed is None:
                rows = choosing.teaching_rows(view.predictions, view.coding, BATCH, ~self.is_test)
            else:
                shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(~self.is_test))
                answers = shuffled[view.coding.answered[shuffled]]
                rows = choosing.distinct(view.predictions.hashes, answers)[0][:REVIEWED]
            codebooks.commit(codebooks.current(view.run_id), self.review(view, rows))
            reviews.learn(views.get(view.id), worker)
            view = views.get(view.id)
        figures = self.score(view.coding.members.toarray())
        while (codebook := codebooks.current(view.run_id)).edits:
            codebooks.undo(codebook)
        return figures

    def checked(self, coded: int) -> Figures:
        view = self.fit(coded) if coded else self.draft
        coding, hashes, edits = view.coding, view.predictions.hashes, view.codebook.edits
        given, unread = coding.members.toarray() > 0, coding.answered & ~coding.read
        rest = coding.answered & (np.arange(len(given)) >= coded)
        f1 = self.scorer["agreement"](given[rest], self.truth[rest])["f1"]
        shares, found = self.truth[coding.answered].mean(axis=0), []
        for seed in range(CHECKS):
            drawn = choosing.drawn_rows(hashes, np.flatnonzero(unread), REVIEWED, (), [seed])
            draw = e.Draw(0, len(edits), tuple(hashes[drawn].tolist()))
            review = self.review(view, choosing.distinct(hashes, drawn)[0])
            scored = checks.score(view, draw, (*edits, draw, *review))[0]
            share, low, high = np.array([(t.share, t.low, t.high) for t in scored.topics]).T
            found.append(
                {
                    "f1 covered": float(scored.f1.low <= f1 <= scored.f1.high),
                    "f1 width": float(scored.f1.high - scored.f1.low),
                    "shares covered": np.mean((low <= shares) & (shares <= high)),
                    "corrected": 100 * np.abs(share - shares).mean(),
                    "counted": 100 * np.abs(coding.shares - shares).mean(),
                    "sample alone": 100 * np.abs(self.truth[drawn].mean(axis=0) - shares).mean(),
                }
            )
        return mean(found)


def main() -> None:
    given = arguments(__doc__, ("coded", "choosing", "checking"))
    results = Results(given.out / "learning.jsonl")
    corpora = [Corpus(name, given.data, given.out) for name in CORPORA]

    def measure(method: str, argument: int | None) -> list[Figures]:
        return [
            results.get(f"{c.name} {method} {argument}", partial(getattr(c, method), argument))
            for c in corpora
        ]

    print_row("", *CORPORA)
    if given.part == "coded":
        for rows in (100, 300):
            for title, method in (("Pith", "coded"), ("logistic regression", "regression")):
                print_row(
                    f"{rows} rows: {title}", *(cell(f, SCORES) for f in measure(method, rows))
                )
    elif given.part == "choosing":
        print_row("Pith's choice", *(cell(f, SCORES) for f in measure("taught", None)))
        at_random = zip(*(measure("taught", seed) for seed in SEEDS), strict=True)
        print_row("at random", *(cell(mean(by_seed), SCORES) for by_seed in at_random))
        print_row(
            "logistic regression", *(cell(f, SCORES) for f in measure("regression", REVIEWED))
        )
    else:
        for coded in (0, 300):
            figures = measure("checked", coded)
            for name in figures[0]:
                print_row(
                    f"{coded} coded rows: {name}",
                    *(f"{of_corpus[name]:.3f}" for of_corpus in figures),
                )


if __name__ == "__main__":
    main()
