"""Encoders that run in torch: on a GPU, in floating point on a CPU, or of any architecture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn.attention import SDPBackend, sdpa_kernel

from pith.engine.encoders.adapter import Adapter

BATCH_TOKENS_ON_CPU = 1024
MOST_BATCH_TOKENS = 2**18  # past this, a GPU is no busier
# BLAS sums in another order for very few rows. Repeating a small batch up to this many tokens
# makes a text's embedding the same alone as among others.
LEAST_TOKENS = 32
USUAL_TOKENS, MOST_TOKENS = 512, 8192  # a static encoder says that it reads without end
PROBE = "A short text, to count its tokens."
LIVE_WIDTHS = 32  # a generous count of the model-wide tensors that are alive at once
# Not cuDNN's, which recent GPUs default to: it plans anew for each shape, and batches differ.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def fitting_batch_tokens(device: str, width: int) -> int:
    """How many tokens to embed at once: on a GPU, what fits in half of its free memory."""
    if torch.device(device).type != "cuda":
        return BATCH_TOKENS_ON_CPU
    free, _ = torch.cuda.mem_get_info(device)
    return min(MOST_BATCH_TOKENS, free // 2 // (4 * LIVE_WIDTHS * width))


class Bert:
    """Maps batches of token ids, each of one length, to the mean of the last layer."""

    def __init__(
        self, folder: Path, device: str, precision: str, adapter: Adapter | None = None
    ) -> None:
        from transformers import BertModel  # takes seconds

        _quieten_transformers()
        model, loading = BertModel.from_pretrained(
            folder,
            dtype=getattr(torch, precision),
            add_pooling_layer=False,
            local_files_only=True,
            use_safetensors=True,
            output_loading_info=True,
        )
        if missing := loading["missing_keys"]:  # the library has filled them at random
            raise KeyError(missing)
        if adapter:
            for layer in adapter.changes:
                weight = model.get_parameter(f"{layer}.weight").requires_grad_(False)
                weight += torch.from_numpy(adapter.change(layer))
        self._model, self._device = model.to(device), device
        self.batch_tokens = fitting_batch_tokens(device, model.config.hidden_size)

    def __call__(self, batches: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        if self._device == "cpu":
            return (self.forward(torch.from_numpy(ids)).numpy() for ids in batches)
        # One copy to the GPU and one back: nothing in between waits for it.
        ends = np.cumsum([len(ids) for ids in batches])
        return iter(np.split(self.forward_all(batches).cpu().numpy(), ends[:-1]))

    def forward_all(self, batches: Sequence[np.ndarray]) -> torch.Tensor:
        flat = torch.from_numpy(np.concatenate([ids.ravel() for ids in batches])).to(self._device)
        pieces = zip(flat.split_with_sizes([ids.size for ids in batches]), batches, strict=True)
        with sdpa_kernel(ATTENTION):
            return torch.cat([self.forward(piece.view(ids.shape)) for piece, ids in pieces])

    def read(self, batches: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's means, and its tokens' states as bytes: texts x positions x width."""
        for ids in batches:
            with sdpa_kernel(ATTENTION):
                states = self.states(torch.from_numpy(ids).to(self._device))
            yield states.mean(dim=1, dtype=torch.float32).cpu().numpy(), _as_bytes(states)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.states(ids).mean(dim=1, dtype=torch.float32)

    @torch.inference_mode()
    def states(self, ids: torch.Tensor) -> torch.Tensor:
        enough = ids.repeat(-(-LEAST_TOKENS // ids.numel()), 1)
        states: torch.Tensor = self._model(enough, return_dict=True).last_hidden_state
        return states[: len(ids)]


class GeneralEncoder:
    """Maps batches of texts to their embeddings."""

    batch_tokens: int

    def __init__(self, folder: Path) -> None:
        self._folder, self._type = folder, torch.float32
        self.model = self._load()
        self.max_tokens: int = int(min(self.model.max_seq_length or USUAL_TOKENS, MOST_TOKENS))
        self.dimensions: int = self.model.encode(["a"]).shape[1]
        self.prompt: str = self.model.prompts.get(self.model.default_prompt_name) or ""
        self.kinds = [type(layer).__name__ for layer in self.model]
        self._is_static = self.kinds[0] == "StaticEmbedding"

    def matching_tokenizer(self) -> Tokenizer | None:
        """One that finds a token for each state. The library may alter what tokenizer.json says."""
        used = getattr(self.model[0], "tokenizer", None)
        used = getattr(used, "backend_tokenizer", used)
        if not isinstance(used, Tokenizer) or not (self._is_static or "Pooling" in self.kinds):
            return None
        tokenizer = Tokenizer.from_str(used.to_str())
        tokenizer.no_padding()
        if self._is_static:
            tokenizer.post_processor = None
        states = self._read([PROBE])[1]
        return tokenizer if states.shape[1] == len(tokenizer.encode(self.prompt + PROBE)) else None

    def _load(self) -> Any:
        from sentence_transformers import SentenceTransformer  # takes seconds

        _quieten_transformers()
        return SentenceTransformer(
            str(self._folder), device="cpu", trust_remote_code=False, local_files_only=True
        )

    def on(self, device: str, precision: str) -> "GeneralEncoder":
        if self._type == torch.float16:  # weights that have overflowed cannot be widened again
            self.model = self._load()
        self._type = getattr(torch, precision)
        self.model.to(device, self._type)
        self.batch_tokens = fitting_batch_tokens(device, self.dimensions)
        return self

    def __call__(self, batches: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        for texts in batches:
            yield np.asarray(self.model.encode(texts.tolist(), batch_size=len(texts)))

    def read(self, batches: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's embeddings, and its tokens' states as bytes."""
        for texts in batches:
            vectors, states = self._read(texts.tolist())
            yield vectors.float().cpu().numpy(), _as_bytes(states)

    def _read(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """A token's state is the embedding of a text that held nothing else. So it passes through
        the layers after the pooling, and lies in one space with the texts.
        """
        if self._is_static:
            vectors = self.model.encode(texts, batch_size=len(texts), convert_to_tensor=True)
            ids = self.model.preprocess(texts, prompt=self.prompt)["input_ids"].to(vectors.device)
            alone = {"input_ids": ids, "offsets": torch.arange(len(ids), device=ids.device)}
        else:
            found = self.model.encode(texts, batch_size=len(texts), output_value=None)
            vectors = torch.stack([text["sentence_embedding"] for text in found])
            tokens = torch.cat([text["token_embeddings"] for text in found])
            alone = {"token_embeddings": tokens[:, None]}
        layers = list(self.model)[0 if self._is_static else self.kinds.index("Pooling") :]
        with torch.inference_mode():
            for layer in layers[: -1 if self.kinds[-1] == "Normalize" else None]:
                alone = layer(alone)
        states = alone["sentence_embedding"]
        return vectors, states.view(len(texts), -1, states.shape[1])[..., : self.dimensions]


def _quieten_transformers() -> None:
    """It would draw a bar, and list each weight that goes unused, amid Pith's progress."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _as_bytes(states: torch.Tensor) -> np.ndarray:
    """`to_bytes` where the states are, so that a GPU sends back a quarter as much."""
    largest = states.abs().amax(dim=-1, keepdim=True).float().clamp(min=1e-12)
    return (states / largest * 127).round().to(torch.int8).cpu().numpy()
