"""A run's metrics in plain words."""

from dataclasses import dataclass

from pith.services.runs import RunInfo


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
    "document_sparsity", "Topics a text leaves out",
    "Document-code sparsity ratio: the share of exact zeros in the model's codes for texts.", ".0%",
)
SCORES = (
    Score("coherence", "Words fit together",
          "Coherence (NPMI): how often a topic's top words share a text. Higher is better.", ".3f"),
    Score("diversity", "Topics differ",
          "Diversity: the share of top words that are not repeated. Higher is better.", ".0%"),
    Score("perplexity", "Surprise at new texts",
          "Perplexity of held-out texts. Lower is better; compare it on one file only.", ",.0f"),
    WORD_SPARSITY,
    DOCUMENT_SPARSITY,
    Score("nmi", "Agrees with labels",
          "NMI between main topics and your labels, from 0 to 1. Higher is better.", ".3f"),
    Score("accuracy", "Predicts labels",
          "Accuracy of a linear SVM on the codes of held-out texts. Higher is better.", ".1%"),
)
# fmt: on


def measured(*infos: RunInfo) -> list[Score]:
    """The scores that any of some runs has: those on labels only if labels were given."""
    return [score for score in SCORES if any(score.key in info.metrics for info in infos)]
