"""Pith as taught by a language model: a replay of DATA/coded/model-labelled, through a server.

    python -m benchmarks.assistant DATA OUT replay

Each corpus is fitted from its codes' names. The recording holds only its first 300 rows, so those
are applied as a second file, and `pith assist --code 300` works on that. The whole corpus is then
scored by DATA/tools/agree.py, whose test rows were never sent. Point PITH_HOME at a scratch folder.
"""

import os
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.agreement import CORPORA
from benchmarks.chat_server import MODEL, Asked, ChatServer
from benchmarks.results import Figures, Results, arguments, fit, mean, pith, print_row
from pith.workspace.coding import runs, views
from pith.workspace.data import connections, transfers
from pith.workspace.review import model_codes

SENT = 300
ROWS = {
    "before": "F1 from the names",
    "f1": "F1 after the replay",
    "answers": "Answers sent",
    "tokens": "Tokens sent, about",
    "disputed": "Answers on which it and the scorer disagree",
    "wrong_if_disputed": "Of those, the share that people coded otherwise",
    "wrong_if_agreed": "The same of the others",
}


def measure(data: Path, out: Path, name: str) -> Figures:
    scorer, corpus = runpy.run_path(str(data / "tools/agree.py")), data / f"coded/{name}.csv"
    table: pd.DataFrame = scorer["read"](corpus)
    recording = scorer["read"](data / f"coded/model-labelled/{name}.csv")["codes"]
    whole, first, listed = out / f"{name}.csv", out / f"{name}-first.csv", out / "names.txt"
    table[["text"]].to_csv(whole, index=False)
    table[["text"]][: len(recording)].to_csv(first, index=False)
    listed.write_text("\n".join(scorer["code_names"](table)), encoding="utf-8")

    def f1() -> float:
        return float(scorer["agree_files"](corpus, out / "codes.csv", out / "topics.csv")["f1"])

    fit(whole, out, [f"--categories={listed}", "--keep-to-list"])
    before, run = f1(), runs.listed()[0].id
    pith("apply", run, first)
    texts = model_codes.outgoing(views.listed(run)[1], np.arange(len(recording)))
    codes = {
        text: set(cell.split("|")) - {"-"} for text, cell in zip(texts, recording, strict=True)
    }
    with ChatServer(partial(_replayed, codes)) as server:
        os.environ |= {connections.URL: server.url, connections.MODEL: MODEL}
        pith("assist", run, f"--code={SENT}", "--wave=2", "--yes")
    pith("export", run, f"--out={out}")

    coding, (sent,) = views.listed(run)[1].coding, transfers.of_run(run)
    people = (set(scorer["items"](cell)) for cell in table["codes"])
    wrong = np.array([codes[text] != truth for text, truth in zip(texts, people, strict=False)])
    return {
        "before": before,
        "f1": f1(),
        "answers": sent["answers"],
        "tokens": sent["tokens"],
        "disputed": len(coding.disputed),
        "wrong_if_disputed": float(wrong[coding.disputed].mean()),
        "wrong_if_agreed": float(np.delete(wrong, coding.disputed).mean()),
    }


def _replayed(codes: dict[str, set[str]], asked: Asked) -> object:
    """The recording has no sentiment."""

    def mentions(text: str) -> list[dict[str, str]]:
        return [{"topic": topic, "sentiment": "neutral"} for topic in sorted(codes[text])]

    listed = asked.data.get("answers", ())
    return {"answers": [{"id": one["id"], "mentions": mentions(one["text"])} for one in listed]}


if __name__ == "__main__":
    given = arguments(__doc__, ("replay",))
    results = Results(given.out / "assistant.jsonl")
    each = [results.get(name, partial(measure, given.data, given.out, name)) for name in CORPORA]
    print_row("", *CORPORA, "mean")
    for key, title in ROWS.items():
        figures = (figures[key] for figures in (*each, mean(each)))
        print_row(title, *(f"{x:,.0f}" if x > 1 else f"{x:.3f}" for x in figures))
