"""Texts and an encoder made from nothing, for machines without data or a network."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = ["".join(word) for word in product("bdgkmpt", "aeiou", "lnrsv", "aeiou", "kmxz")]
THEMES, THEME_WORDS = 30, 100


def texts(
    count: int, words: tuple[int, int] = (6, 20), seed: int = 0, spelling: list[str] = WORDS
) -> list[str]:
    """Distinct texts. Each draws most of its words from one theme, and the rest from any."""
    random = np.random.default_rng(seed)
    made: dict[str, None] = {}
    while missing := count - len(made):
        size = (min(missing, 50_000), words[1])
        themed = random.integers(THEMES, size=(size[0], 1)) * THEME_WORDS
        themed = themed + (THEME_WORDS * random.random(size) ** 2).astype(int)
        chosen = np.where(random.random(size) < 0.7, themed, random.integers(len(WORDS), size=size))
        lengths = random.integers(words[0], words[1] + 1, size[0])
        for row, length in zip(chosen.tolist(), lengths, strict=True):
            made[" ".join(spelling[word] for word in row[:length])] = None
    return list(made)


def encoder(folder: Path, width: int = 384, depth: int = 6, heads: int = 12, seed: int = 0) -> Path:
    """A BERT with random weights that knows WORDS. The defaults are all-MiniLM-L6-v2's sizes."""
    marks = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
    vocabulary = {token: number for number, token in enumerate([*marks, *WORDS])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    (folder / "1_Pooling").mkdir(parents=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    package = "sentence_transformers.models"
    described = {
        "config.json": {
            "model_type": "bert",
            "hidden_act": "gelu",
            "layer_norm_eps": 1e-12,
            "hidden_size": width,
            "intermediate_size": 4 * width,
            "num_hidden_layers": depth,
            "num_attention_heads": heads,
            "max_position_embeddings": 64,
            "vocab_size": len(vocabulary),
        },
        "modules.json": [
            {"idx": 0, "name": "0", "path": "", "type": f"{package}.Transformer"},
            {"idx": 1, "name": "1", "path": "1_Pooling", "type": f"{package}.Pooling"},
        ],
        "1_Pooling/config.json": {
            "word_embedding_dimension": width,
            "pooling_mode_mean_tokens": True,
        },
    }
    for name, content in described.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    save_file(_weights(len(vocabulary), width, depth, seed), folder / "model.safetensors")
    return folder


def _weights(tokens: int, width: int, depth: int, seed: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(0, 1, (tokens, width)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.1, (64, width)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.1, (2, width)),
    }
    shapes = {
        **{f"attention.self.{role}": (width, width) for role in ("query", "key", "value")},
        "attention.output.dense": (width, width),
        "intermediate.dense": (4 * width, width),
        "output.dense": (width, 4 * width),
    }
    norms = ["embeddings.LayerNorm"]
    for block in (f"encoder.layer.{layer}" for layer in range(depth)):
        norms += [f"{block}.attention.output.LayerNorm", f"{block}.output.LayerNorm"]
        for name, shape in shapes.items():
            weights[f"{block}.{name}.weight"] = random.normal(0, 0.5 / shape[1] ** 0.5, shape)
            weights[f"{block}.{name}.bias"] = random.normal(0, 0.05, shape[0])
    for name in norms:
        weights[f"{name}.weight"] = random.normal(1, 0.05, width)
        weights[f"{name}.bias"] = random.normal(0, 0.05, width)
    return {name: array.astype(np.float32) for name, array in weights.items()}
