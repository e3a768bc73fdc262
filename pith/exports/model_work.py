"""What a language model was sent and what it did, for the method of a report or a deck."""

from pith.engine.codebook import edits as e
from pith.engine.tables.table import count
from pith.workspace.analysis import model_wording
from pith.workspace.coding.views import View
from pith.workspace.data import transfers


def of(view: View) -> str:
    """Empty if none had a part. An imported codebook has its work, but no record of sending."""

    def models(kind: type[e.ModelCoded | e.ModelFrame]) -> str:
        edits = view.codebook.edits
        return " and ".join(dict.fromkeys(x.model for x in edits if isinstance(x, kind)))

    said = [transfers.in_words(view.run_id)]
    if framed := models(e.ModelFrame):
        said.append(f"{framed} proposed names, descriptions and nets for the topics.")
    if coded := models(e.ModelCoded):
        rows = sum(int(column.coding.by_model.sum()) for column in view.counted_columns)
        said.append(
            f"Pith learned from the codes of {coded}, which rank below people's. "
            f"{count(rows, 'row')} of this file {'is' if rows == 1 else 'are'} model-labelled."
        )
    if any(model_wording.summary(view, k) for k in range(len(view.coding.topics))):
        said.append("A language model wrote the topics' summaries; their quotes were verified.")
    if any(key.startswith(f"{view.run_id}.") for key, *_ in view.setup.model_worded):
        said.append("A language model reworded findings; their figures are Pith's.")
    return " ".join(filter(None, said))
