"""The forward pass of a mean-pooled BERT, which both default encoders are.

Importing sentence-transformers costs more than embedding a survey, in every job. Other
architectures still go through that library, and a test holds this file to its results.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}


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
        and (folder / "model.safetensors").is_file()
    )


class Bert:
    """Maps a batch of token ids, all of one length, to the mean of the last layer."""

    def __init__(self, folder: Path, device: str) -> None:
        config = read_json(folder / "config.json")
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.positions: int = config["max_position_embeddings"]
        self.epsilon: float = config["layer_norm_eps"]
        stored = load_file(folder / "model.safetensors", device=device)
        self.weights = {name.removeprefix("bert."): w.float() for name, w in stored.items()}

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        states = (
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
            + self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        )
        states = self._normalise(states, "embeddings")
        for layer in range(self.layers):
            states = self._feed_forward(self._attend(states, layer), layer)
        return states.mean(dim=1)

    def _attend(self, states: torch.Tensor, layer: int) -> torch.Tensor:
        block = f"encoder.layer.{layer}.attention"
        query, key, value = (
            self._linear(states, f"{block}.self.{role}")
            .unflatten(2, (self.heads, -1))
            .transpose(1, 2)
            for role in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(query, key, value)
        update = self._linear(mixed.transpose(1, 2).flatten(2), f"{block}.output.dense")
        return self._normalise(update.add_(states), f"{block}.output")

    def _feed_forward(self, states: torch.Tensor, layer: int) -> torch.Tensor:
        block = f"encoder.layer.{layer}"
        wide = functional.gelu(self._linear(states, f"{block}.intermediate.dense"))
        update = self._linear(wide, f"{block}.output.dense")
        return self._normalise(update.add_(states), f"{block}.output")

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.linear(states, weight, bias)

    def _normalise(self, states: torch.Tensor, block: str) -> torch.Tensor:
        weight, bias = (self.weights[f"{block}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (self.width,), weight, bias, self.epsilon)
