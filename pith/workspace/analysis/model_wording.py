"""Topics' summaries and findings' sentences by a language model. They are kept in the setup."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any
from zlib import crc32

import numpy as np

from pith.engine.assistant import sampling
from pith.engine.assistant.asking import Assistant, commonest
from pith.engine.assistant.prompts import UnfitError
from pith.engine.assistant.wording import RewordingTask, SummingTask
from pith.engine.errors import InputError
from pith.engine.progress import Progress
from pith.engine.review.choosing import distinct
from pith.engine.tables.table import count
from pith.engine.topics.quotes import excerpt
from pith.workspace.analysis import findings, quotes
from pith.workspace.analysis.findings import Finding
from pith.workspace.analysis.findings.wording import capital, percent
from pith.workspace.coding import views
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.review import model_codes, reviews

ANSWERS, FEWEST_ANSWERS, LONGEST_ANSWER, LOOKED_AT = 20, 3, 400, 200  # of a topic
SUMMARY_MARK = "Summed up by a language model"


def summary(view: View, column: int) -> str:
    """Empty if there is none, or if the topic's name, answers or figures have changed since."""
    for run_id, topic_id, about, text in view.setup.summaries:
        if (run_id, topic_id) == (view.run_id, view.coding.topics[column].id):
            return text * (about == _about(view, column))
    return ""


def topic_items(view: View, topic_ids: Sequence[int] = ()) -> dict[int, str]:
    """By column, for these topics or for all. A summary may quote any answer that it was shown,
    so none of them may name a person.
    """
    coding, offered, items = view.coding, reviews.offered(view), {}
    for column in coding.ranking:
        topic, rows = coding.topics[column], coding.rows_of(column)
        if topic.is_other or (topic_ids and topic.id not in topic_ids):
            continue
        rows = distinct(view.predictions.hashes, rows[offered[rows]])[0]
        drawn = np.random.default_rng(topic.id).permutation(rows)[:LOOKED_AT].tolist()
        free = list(islice((row for row in drawn if quotes.names_nobody(view, row)), ANSWERS))
        answers = [excerpt(text)[:LONGEST_ANSWER] for text in model_codes.outgoing(view, free)]
        if len(answers) >= FEWEST_ANSWERS:
            about = {"topic": topic.name, "figures": _figures(view, column), "answers": answers}
            items[column] = json.dumps({"question": model_codes.question(view), **about})
    if not items:
        raise InputError(f"A summary takes a topic with {FEWEST_ANSWERS} answers that name nobody.")
    return items


def sum_up(
    view: View, assistant: Assistant, topic_ids: Sequence[int], progress: Progress
) -> tuple[dict[str, Any], str]:
    """The change of setup, and what came of it in words."""
    items = topic_items(view, topic_ids)
    results, faults = assistant.ask(SummingTask(), list(items.values()), progress)
    said = {column: results[item][0] for column, item in items.items() if item in results}
    new = [
        (view.run_id, view.coding.topics[column].id, _about(view, column), text)
        for column, text in said.items()
        if text
    ]
    note = _discards(sum(discarded for _, discarded in results.values()), faults)
    if not new:
        assistant.forget(SummingTask(), items.values())
        raise UnfitError(f"The model gave no summary that holds. {note}".strip())
    replaced = {one[:2] for one in new}
    kept = [one for one in views.get(view.id).setup.summaries if one[:2] not in replaced]
    return {"summaries": [*kept, *new]}, f"Summed up {count(len(new), 'topic')}. {note}".strip()


def finding_items(view: View) -> list[tuple[Finding, str]]:
    """Of the file's findings that the analyst has not reworded."""
    shown = findings.of(views.questions(view)).shown
    if not (free := [finding for finding in shown if finding.is_by_model or not finding.original]):
        raise InputError("There is no finding to reword.")
    return [(finding, _item(finding)) for finding in free]


def reword(view: View, assistant: Assistant, progress: Progress) -> tuple[dict[str, Any], str]:
    items, new = finding_items(view), []
    results, faults = assistant.ask(RewordingTask(), [item for _, item in items], progress)
    for finding, item in items:
        if (sentence := results.get(item)) and sentence != json.loads(item)["finding"]:
            for mark, words in finding.of_other_columns.items():
                sentence = words.join(re.split(re.escape(mark), sentence, flags=re.IGNORECASE))
            new.append((finding.key, capital(sentence), finding.original or finding.sentence))
    note = _discards(list(results.values()).count(""), faults)
    if not any(results.values()):
        assistant.forget(RewordingTask(), results)
        raise UnfitError(f"The model gave no sentence that holds. {note}".strip())
    return {"model_worded": new}, f"Reworded {count(len(new), 'finding')}. {note}".strip()


def forget_summaries(view: View) -> None:
    kept = [one for one in views.get(view.id).setup.summaries if one[0] != view.run_id]
    setups.change(view.dataset_id, summaries=kept)


def forget_findings(view: View) -> None:
    setups.change(view.dataset_id, model_worded=[])


def _item(finding: Finding) -> str:
    """What the sentence has from another column stays here, and a mark goes in its place."""
    sentence = finding.original or finding.sentence
    for mark, words in finding.of_other_columns.items():
        sentence = sentence.replace(" ".join(words.split()), mark)
    names = (
        name for topic in finding.view.coding.topics for name in (topic.name, topic.net) if name
    )
    keep = [
        name
        for name in (*names, *finding.of_other_columns)
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sentence)
    ]
    return json.dumps({"finding": sampling.outgoing(sentence), "keep": list(dict.fromkeys(keep))})


def _figures(view: View, column: int) -> str:
    coding = view.coding
    share = percent(coding.shares[column]).shown
    return f"{count(int(coding.sizes[column]), 'answer')}, or {share} of {coding.basis.who}"


def _about(view: View, column: int) -> str:
    """All that a summary rests on."""
    rows = crc32(view.coding.rows_of(column).astype("<i8").tobytes())
    return f"{view.coding.topics[column].name}: {_figures(view, column)}, {rows:08x}"


def _discards(sentences: int, faults: Mapping[str, str]) -> str:
    notes = [
        f"Discarded {count(sentences, 'sentence')} whose figures, quotes or names were not Pith's."
        * bool(sentences),
        f"For {len(faults)}, its reply {commonest(faults.values())}." if faults else "",
    ]
    return " ".join(filter(None, notes))
