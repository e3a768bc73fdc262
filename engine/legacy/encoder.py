"""How runs of the first edition read a text, so that they code a new file as they always did."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pith.engine.encoders.files import default_prompt, is_plain_bert
from pith.engine.encoders.passages import DEFAULT_RULES, PassageRules, Passages
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.vectors import to_bytes


class FirstEncoder(SentenceEncoder):
    """Cuts a text at the encoder's length, and ignores a plain BERT's `truncate_dim`. Behind a
    prompt or a further layer, each token has the state of its whole text.

    Runs of Pith 0.1 were not `prompted`: a plain BERT's default prompt was left out.
    """

    def __init__(
        self,
        folder: Path,
        device: str = "cpu",
        cache: Path | None = None,
        precision: str | None = None,
        graphs: Path | None = None,
        *,
        passage_rules: PassageRules = DEFAULT_RULES,
        adapter: str = "",
        prompted: bool = True,
    ) -> None:
        self._prompted = prompted
        super().__init__(
            folder, device, cache, precision, graphs, passage_rules=passage_rules, adapter=adapter
        )

    def passages(self, texts: Sequence[str]) -> Passages:
        rows = np.arange(len(texts))
        return Passages(list(texts), rows, np.zeros_like(rows), self.passage_rules.text_share)

    def count_cut(self, texts: Sequence[str]) -> int:
        return sum(self._exceed(texts, self.max_tokens))

    @property
    def reach(self) -> str:
        return f"{self.max_tokens} tokens"

    @property
    def _variant(self) -> str:
        return "-unprompted" if self._files and default_prompt(self.folder) else ""

    def _is_plain(self) -> bool:
        return is_plain_bert(self.folder) and not (self._prompted and default_prompt(self.folder))

    def _match_states(self) -> bool:
        """States count only as they come from the transformer, and tokens as the file has them."""
        general = self._general
        if not set(general.kinds) <= {"Transformer", "Pooling", "Normalize"}:
            return False
        return bool(general.model[0].get_embedding_dimension() == general.dimensions)

    def _unmatched_states(self, vectors: np.ndarray) -> np.ndarray:
        return to_bytes(vectors)[:, None]
