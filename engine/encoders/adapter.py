"""What Pith has taught its default encoders: a low-rank change of their weights, and three heads.

training/ makes the files. A run names the one that it was trained with, so a file that has been
released is never changed or removed; a better one gets the next number.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, normalizers

from pith.engine.errors import InputError

FOLDER = Path(__file__).with_name("adapters")
# A word speaks of a name if their cosine, mixed with that of the word's text, passes the threshold.
TEXT_SHARE, THRESHOLD = 0.3, 0.45


@dataclass(frozen=True, eq=False)
class Adapter:
    base: str  # the fingerprint of the encoder that it changes
    changes: Mapping[str, tuple[np.ndarray, np.ndarray]]  # by layer: two factors of what is added
    # Weights for a unit vector, then a bias: logits of praise, of blame, and of being a fit name.
    heads: np.ndarray
    emoji: Mapping[str, str]  # words, each with the signs that are read as it

    def change(self, layer: str) -> np.ndarray:
        """What is added to a layer's weights. Summed in float64, to be the same on any machine."""
        up, down = self.changes[layer]
        return np.asarray(up.astype(np.float64) @ down.astype(np.float64), np.float32)

    def name_logits(self, vectors: np.ndarray) -> np.ndarray:
        """Above zero for a phrase that reads like a topic's name."""
        return np.asarray(vectors @ self.heads[2, :-1] + self.heads[2, -1])

    def save(self, path: Path) -> None:
        arrays = {"heads": self.heads}
        for layer, (up, down) in self.changes.items():
            arrays |= {f"{layer}.up": up, f"{layer}.down": down}
        save_file(arrays, path, {"base": self.base, "emoji": json.dumps(self.emoji)})


def newest_adapter(fingerprint: str) -> str:
    """The name of the one that a new run takes for an encoder. Empty if it has none."""
    for name, path in reversed(_files().items()):
        with safe_open(path, "numpy") as file:
            if file.metadata()["base"] == fingerprint:
                return name
    return ""


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.safetensors"))}


@cache
def load_adapter(name: str) -> Adapter:
    if not (path := _files().get(name)):
        raise InputError(
            f"This run needs the encoder's adapter {name}, which this Pith lacks. Upgrade Pith."
        )
    with safe_open(path, "numpy") as file:
        about, arrays = file.metadata(), file.get_tensors()
    layers = [key.removesuffix(".up") for key in arrays if key.endswith(".up")]
    changes = {layer: (arrays[f"{layer}.up"], arrays[f"{layer}.down"]) for layer in layers}
    heads = arrays["heads"].astype(np.float32)
    return Adapter(about["base"], changes, heads, json.loads(about["emoji"]))


def spell_emoji(tokenizer: Tokenizer, emoji: Mapping[str, str]) -> None:
    """In the tokenizer, so that tokens keep their places in the text as it was written."""
    spelled = [
        normalizers.Replace(Regex(f"[{signs}]+\ufe0f?[\U0001f3fb-\U0001f3ff]?"), f" {word} ")
        for word, signs in sorted(emoji.items())
    ]
    tokenizer.normalizer = normalizers.Sequence([*spelled, *filter(None, [tokenizer.normalizer])])
