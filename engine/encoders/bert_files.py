"""Read a mean-pooled BERT, which both default encoders are, from its folder.

Importing sentence-transformers costs more than embedding a survey, in every job. Other
architectures still go through that library, and tests hold Pith's own passes to its results.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pith.engine.encoders.cache import map_arrays

_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}

Affine = tuple[np.ndarray, np.ndarray]  # weight and bias, as torch lays them out


@dataclass(frozen=True)
class Layer:
    attention_in: Affine  # query, key and value, one below the other
    attention_out: Affine
    attention_norm: Affine
    widen: Affine
    narrow: Affine
    output_norm: Affine


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def is_plain_bert(folder: Path) -> bool:
    config, pooling = read_json(folder / "config.json"), read_json(folder / "1_Pooling/config.json")
    modules = {module["type"].rpartition(".")[2] for module in read_json(folder / "modules.json")}
    modes = {key for key, on in pooling.items() if key.startswith("pooling_mode_") and on}
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and (modes == {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode") == "mean")
        and modules <= _PLAIN_MODULES
        and not read_json(folder / "sentence_bert_config.json").get("do_lower_case")
        and _can_be_mapped(folder / "model.safetensors")
    )


def _can_be_mapped(path: Path) -> bool:
    try:
        return bool(map_arrays(path))
    except (OSError, ValueError):  # in shards, or in bfloat16
        return False


class BertFiles:
    """The sizes of a BERT, and its weights as float32, read when they are asked for."""

    def __init__(self, folder: Path) -> None:
        config = read_json(folder / "config.json")
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.epsilon: float = config["layer_norm_eps"]
        positions = config["max_position_embeddings"]
        limit = read_json(folder / "sentence_bert_config.json").get("max_seq_length")
        limit = limit or read_json(folder / "tokenizer_config.json").get("model_max_length")
        self.max_tokens: int = min(limit or positions, positions)
        self._path = folder / "model.safetensors"

    def tokens(self) -> np.ndarray:
        """As stored, and still on disk."""
        return self._mapped("embeddings.word_embeddings.weight")

    def positions(self) -> np.ndarray:
        """What is added to the token at each position of a single sentence."""
        first_sentence = self._read("embeddings.token_type_embeddings.weight")[0]
        return np.asarray(self._read("embeddings.position_embeddings.weight") + first_sentence)

    def input_norm(self) -> Affine:
        return self._affine("embeddings.LayerNorm")

    def layer(self, index: int) -> Layer:
        block = f"encoder.layer.{index}"
        roles = [self._affine(f"{block}.attention.self.{r}") for r in ("query", "key", "value")]
        weights, biases = zip(*roles, strict=True)
        return Layer(
            attention_in=(np.concatenate(weights), np.concatenate(biases)),
            attention_out=self._affine(f"{block}.attention.output.dense"),
            attention_norm=self._affine(f"{block}.attention.output.LayerNorm"),
            widen=self._affine(f"{block}.intermediate.dense"),
            narrow=self._affine(f"{block}.output.dense"),
            output_norm=self._affine(f"{block}.output.LayerNorm"),
        )

    def _affine(self, name: str) -> Affine:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> np.ndarray:
        return np.asarray(self._mapped(name), np.float32)

    def _mapped(self, name: str) -> np.ndarray:
        """Mapped anew each time, so that pages leave this process's memory with their array."""
        stored = map_arrays(self._path)
        return stored[name if name in stored else f"bert.{name}"]
