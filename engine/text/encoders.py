"""Turn texts into unit vectors, with a pretrained encoder or with vectors learned from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from tokenizers import Tokenizer

from pith.engine.errors import InputError
from pith.engine.progress import SILENT, Progress
from pith.engine.text.bert import Bert, is_plain_bert, read_json
from pith.engine.text.embedding_cache import Cache, DiskCache
from pith.engine.text.encoder_files import fingerprint
from pith.engine.text.vectors import hash_texts, unit

PRECISION = "float32"
BLOCK = 8192  # texts embedded between two writes to the cache
BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
# BLAS sums in another order for very few rows. Repeating a small batch up to this many tokens
# makes a text's embedding the same alone as among others.
LEAST_TOKENS = 32
CHARACTERS_A_TOKEN = 32  # a generous bound, so that an essay is not tokenised to its end


class SentenceEncoder:
    """A pretrained sentence encoder in a folder."""

    def __init__(self, folder: Path, device: str = "cpu", cache: Path | None = None) -> None:
        self.device = device
        self.fingerprint = fingerprint(folder)
        self.cache: Cache | None = None
        if cache:
            self.cache = DiskCache(cache / f"{self.fingerprint[:16]}-{PRECISION}")
        try:
            self._load(folder)
        except Exception as error:  # each loader has errors of its own for a damaged file
            raise InputError(
                f"The encoder in {folder} could not be loaded ({type(error).__name__}). "
                "Fetch its files again, or choose another encoder."
            ) from error

    def _load(self, folder: Path) -> None:
        self._bert = Bert(folder, self.device) if is_plain_bert(folder) else None
        if self._bert:
            limit = read_json(folder / "sentence_bert_config.json").get("max_seq_length")
            limit = limit or read_json(folder / "tokenizer_config.json").get("model_max_length")
            self.max_tokens = min(limit or self._bert.positions, self._bert.positions)
            self.dimensions = self._bert.width
        else:
            from sentence_transformers import SentenceTransformer

            self._general = SentenceTransformer(
                str(folder), device=self.device, trust_remote_code=False, local_files_only=True
            )
            self.max_tokens = self._general.max_seq_length or 512
            self.dimensions = self._general.encode(["a"]).shape[1]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)

    def embed(self, texts: Sequence[str], progress: Progress = SILENT) -> np.ndarray:
        """Unit vectors, rounded to half precision so that the cache changes no result."""
        out = np.zeros((len(texts), self.dimensions), np.float16)
        hashes = hash_texts(texts)
        known = self.cache.fill(hashes, out) if self.cache else np.zeros(len(texts), bool)
        missing, done = np.flatnonzero(~known), 0
        for start in range(0, len(missing), BLOCK):
            block = missing[start : start + BLOCK]
            for rows, vectors in self._batches([texts[row] for row in block]):
                out[block[rows]] = unit(vectors)
                done += len(rows)
                progress.advance(done / len(missing))
            if self.cache:
                self.cache.add(hashes[block], out[block])
        return out.astype(np.float32)

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than the encoder reads."""
        candidates = [self._clip(text) for text in texts if len(text) >= self.max_tokens - 2]
        return sum(
            bool(encoding.overflowing)
            for start in range(0, len(candidates), BLOCK)
            for encoding in self._tokenizer.encode_batch_fast(candidates[start : start + BLOCK])
        )

    def _clip(self, text: str) -> str:
        return text[: self.max_tokens * CHARACTERS_A_TOKEN]

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Embed texts of equal length together: no work is spent on padding."""
        texts = [self._clip(text) for text in texts]
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]
        by_length = defaultdict(list)
        for row, tokens in enumerate(ids):
            by_length[len(tokens)].append(row)
        for length, rows in by_length.items():
            size = max(1, BATCH_TOKENS[torch.device(self.device).type] // length)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                yield batch, self._forward([texts[r] for r in batch], [ids[r] for r in batch])

    @torch.inference_mode()
    def _forward(self, texts: list[str], ids: list[list[int]]) -> np.ndarray:
        if not self._bert:
            return np.asarray(self._general.encode(texts, batch_size=len(texts)))
        copies = -(-LEAST_TOKENS // (len(ids) * len(ids[0])))
        return self._bert(torch.tensor(ids * copies, device=self.device))[: len(ids)].cpu().numpy()


def learn_word_vectors(counts: sparse.csr_array, seed: int, dimensions: int = 128) -> np.ndarray:
    """The corpus encoder: latent semantic analysis, with each word's rarity folded in."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    texts, words = counts.shape
    rarity = np.log((1 + texts) / (1 + np.bincount(counts.indices, minlength=words))) + 1
    weighted = normalize(counts.log1p() @ sparse.diags_array(rarity))
    _, _, axes = randomized_svd(weighted, min(dimensions, texts, words), random_state=seed)
    return np.ascontiguousarray(axes.T * rarity[:, None], dtype=np.float32)


def embed_counts(counts: sparse.csr_array, word_vectors: np.ndarray) -> np.ndarray:
    """A text's vector under the corpus encoder; zero if it has no known word."""
    return unit(counts.log1p() @ word_vectors)
