"""The numbers by which a trained model codes a text."""

from dataclasses import dataclass

EVEN_CHANCE = 0.5  # a scorer's first cut-off; stored learnings count by it, so it never changes


@dataclass(frozen=True)
class Thresholds:
    """A run and each of its learnings store their own, so retuning these alters no coding."""

    # The scorer
    pooling: float = 1.0  # the sharpness of the log-sum-exp over a passage's words
    first_lift: float = 1.0  # added to a text's highest logit, since most answers have a topic
    passage_penalty: float = 0.25  # taken from a long text's logits, times the log of its passages
    least_chance: float = 0.1  # of a mention that is stored, for a lower cut-off to find it
    least_word_chance: float = 0.05  # of a word that is reported
    # A network beside the scorer
    proportion_scale: float = 0.4  # from a text's logits to those of its topic proportions
    # CRNTM's document code is a sparsemax of standard scores, times the first over the cube root of
    # the topics beyond the second: among few topics, even three would be no sparse code.
    code_scale: float = 0.62
    few_topics: int = 0
    proximal_step: float = 0.02  # NSTC's, on word codes that are chances
    # A model without a scorer
    word_sway: float = 0.5  # the most by which a word raises or lowers its text's code in NSTC
    shut_gate: float = 0.05  # below it a gate lets nothing through
    shown_topics: int = 3  # in a document code
    least_weight: float = 0.02  # of a topic that is shown there
    further_share: float = 1 / 3  # of the code, for a further topic to count
    # The least weight in the document code of a further topic that counts, beside the main one's
    further_weight: float = 0.4

    def are_in_range(self) -> bool:
        shares = dict(vars(self))
        pooling, lift, shown = map(shares.pop, ("pooling", "first_lift", "shown_topics"))
        return (
            0 <= shares.pop("few_topics") <= 100
            and all(0 <= share <= 1 for share in shares.values())
            and min(self.further_weight, self.code_scale) >= 0.01
            and bool(0.1 <= pooling <= 100 and 0 <= lift <= 10 and shown >= 1)
        )


THRESHOLDS = Thresholds(few_topics=4)  # the field's own default is for runs stored without it
