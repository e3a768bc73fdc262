"""A sentence encoder's files: in a folder, in the download cache, or on the hub.

The weights of a mean-pooled BERT, which both default encoders are, are read here for the int8
graph, which needs no torch.
"""

import errno
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pith.engine.encoders.adapter import Adapter
from pith.engine.encoders.cache import map_arrays
from pith.engine.errors import InputError
from pith.engine.progress import SILENT, Progress

CORPUS = "corpus"
ENGLISH = "all-MiniLM-L6-v2"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
DOWNLOADING = "Downloading the model"

# Files are fetched by name, since some mirrors of the hub serve no listing. None is a pickle or
# code. An encoder may lack any of them but its configuration, tokenizer and weights.
_CONFIG, _MODULES = "config.json", "modules.json"
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_EXTRAS = (  # a cache is good without these
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "config_sentence_transformers.json",
)

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}

Affine = tuple[np.ndarray, np.ndarray]  # weight and bias, as torch lays them out


class DownloadError(InputError):
    """An encoder could not be fetched. The corpus encoder would work without it."""


class _NoModelError(Exception):
    """A mirror's way to say that it has no such model: it has no such file."""


def default_encoder(multilingual: bool) -> str:
    return MULTILINGUAL if multilingual else ENGLISH


def locate_encoder(name: str, progress: Progress = SILENT) -> Path:
    """The folder of an encoder given by path or by hub name, downloaded if need be."""
    path = Path(name).expanduser()
    if path.is_dir():
        if not _is_complete(path):
            raise InputError(
                f"The folder {name} is not a sentence encoder: it needs config.json, "
                "tokenizer.json and weights in safetensors format."
            )
        return path
    if path.is_absolute() or name.startswith(".") or name.count("/") > 1 or "\\" in name:
        raise InputError(f"There is no encoder folder at {name}. Check the path.")
    return downloaded(name) or _download(_repository(name), progress)


def _repository(name: str) -> str:
    return name if "/" in name else f"sentence-transformers/{name}"


def fingerprint(folder: Path) -> str:
    """A digest of the weights and the vocabulary, by which a run knows its encoder."""
    digest = hashlib.sha256()
    for path in [*sorted(folder.rglob("*.safetensors")), folder / "tokenizer.json"]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def settings_digest(folder: Path) -> str:
    """Of all else that shapes an embedding: the modules, the pooling, the prompt and the length."""
    modules = read_json(folder / _MODULES)
    paths = [module["path"] for module in modules if module["path"]]
    described = [read_json(folder / path / _CONFIG) for path in paths]
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    is_lower = bool(read_json(folder / "sentence_bert_config.json").get("do_lower_case"))
    settings = kinds, described, default_prompt(folder), _stated_length(folder), is_lower
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def default_prompt(folder: Path) -> str:
    """What sentence-transformers puts before every text."""
    config = read_json(folder / "config_sentence_transformers.json")
    return str((config.get("prompts") or {}).get(config.get("default_prompt_name")) or "")


def shortens_embeddings(folder: Path) -> bool:
    return bool(read_json(folder / "config_sentence_transformers.json").get("truncate_dim"))


def _stated_length(folder: Path) -> int | None:
    limit: int | None = read_json(folder / "sentence_bert_config.json").get("max_seq_length")
    return limit or read_json(folder / "tokenizer_config.json").get("model_max_length")


def _is_complete(folder: Path) -> bool:
    described = (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()
    return described and any(folder.glob("*.safetensors"))


def _deciding_files(folder: Path) -> Iterator[str]:
    """The files that shape an embedding. Some name others, so fetch each before taking the next."""
    yield from (_CONFIG, "tokenizer.json", "sentence_bert_config.json", _MODULES)
    for module in read_json(folder / _MODULES):
        kind = module["type"].rpartition(".")[2]
        if module["path"] and kind != "Normalize":
            yield f"{module['path']}/{_CONFIG}"
            if kind != "Pooling":
                yield f"{module['path']}/{_WEIGHTS}"
    yield _WEIGHTS
    if not (folder / _WEIGHTS).is_file():
        yield _SHARDS
        shards = set(read_json(folder / _SHARDS).get("weight_map", {}).values())
        yield from sorted(name for name in shards if name.endswith(".safetensors"))


def downloaded(name: str) -> Path | None:
    """The cache's copy, if it lacks no file that the hub has. Other programs fetch only some."""
    from huggingface_hub import try_to_load_from_cache

    repository = _repository(name)
    # A path, or a mark that the hub has no such file, or None if nobody has asked.
    look_up = partial(try_to_load_from_cache, repository)
    try:
        if not isinstance(config := look_up(_CONFIG), str):
            return None
        folder = Path(config).parent
        unknown = {file for file in _deciding_files(folder) if look_up(file) is None}
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if _is_complete(folder) and (not unknown or _listed_without(repository, unknown)):
        return folder
    return None


def _note_absence(folder: Path, name: str) -> None:
    """The client does so only where a 404 names its commit, which a mirror's does not."""
    mark = folder.parent.parent / ".no_exist" / folder.name / name
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()


def _listed_without(repository: str, names: set[str]) -> bool:
    """Whether a listing that came with an earlier download shows none of these files."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        return names.isdisjoint(file.path for file in get_cached_repo_tree(repository))
    except CachedRepoTreeNotFoundError:
        return False


def _download(repository: str, progress: Progress) -> Path:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

    progress.stage(DOWNLOADING)
    try:
        if not (config := _fetch(repository, _CONFIG, None, SILENT)):
            raise _NoModelError
        folder = config.parent  # named after its commit, so that all files are of one version
        for name in _EXTRAS:
            _fetch(repository, name, folder.name, SILENT)
        for name in _deciding_files(folder):
            is_large = name.endswith(".safetensors")
            if not _fetch(repository, name, folder.name, progress if is_large else SILENT):
                _note_absence(folder, name)
    except GatedRepoError as error:
        cause = "it is gated; accept its terms on the hub, and set HF_TOKEN to your token"
        raise _failed(repository, cause) from error
    except (RepositoryNotFoundError, HFValidationError, _NoModelError) as error:
        raise _failed(repository, "no folder or public model has that name") from error
    except Exception as error:  # the hub's client passes on whatever its transport raises
        cause = "the model hub could not be reached or refused"
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            cause = "the disk is full"
        elif isinstance(error, OSError) and error.errno in _UNWRITABLE:
            cause = f"{error.filename} cannot be written; set HF_HOME to another folder"
        raise _failed(repository, cause) from error
    if not _is_complete(folder):
        raise _failed(repository, "it has no tokenizer.json or no safetensors weights")
    return folder


def _fetch(repository: str, name: str, commit: str | None, progress: Progress) -> Path | None:
    """None if there is no such file. The client reports a mirror's 404 as a lost connection."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    bar = _reporting_bar(progress)
    try:
        return Path(hf_hub_download(repository, name, revision=commit, tqdm_class=bar))
    except EntryNotFoundError as error:
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code == 404:
            return None
        raise


def _failed(repository: str, cause: str) -> DownloadError:
    return DownloadError(
        f"The encoder {repository} could not be downloaded: {cause}.\n"
        "Try again, or use the encoder 'corpus' (--encoder corpus), which learns from your own "
        "texts and needs no download."
    )


def _reporting_bar(progress: Progress) -> Any:
    """The hub reports through a tqdm class; this one draws nothing and tells `progress`."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def display(self, *args: Any, **options: Any) -> bool:
            if self.unit == "B" and self.total:
                progress.advance(min(self.n / self.total, 1.0))
            return False

    return Bar


@dataclass(frozen=True)
class Layer:
    query: Affine
    key: Affine
    value: Affine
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

    def __init__(self, folder: Path, adapter: Adapter | None = None) -> None:
        self._adapter = adapter
        config = read_json(folder / "config.json")
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.epsilon: float = config["layer_norm_eps"]
        positions = config["max_position_embeddings"]
        self.max_tokens: int = min(_stated_length(folder) or positions, positions)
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
        return Layer(
            query=self._affine(f"{block}.attention.self.query"),
            key=self._affine(f"{block}.attention.self.key"),
            value=self._affine(f"{block}.attention.self.value"),
            attention_out=self._affine(f"{block}.attention.output.dense"),
            attention_norm=self._affine(f"{block}.attention.output.LayerNorm"),
            widen=self._affine(f"{block}.intermediate.dense"),
            narrow=self._affine(f"{block}.output.dense"),
            output_norm=self._affine(f"{block}.output.LayerNorm"),
        )

    def _affine(self, name: str) -> Affine:
        weight = self._read(f"{name}.weight")
        if self._adapter and name in self._adapter.changes:
            weight = weight + self._adapter.change(name)
        return weight, self._read(f"{name}.bias")

    def _read(self, name: str) -> np.ndarray:
        return np.asarray(self._mapped(name), np.float32)

    def _mapped(self, name: str) -> np.ndarray:
        """Mapped anew each time, so that pages leave this process's memory with their array."""
        stored = map_arrays(self._path)
        return stored[name if name in stored else f"bert.{name}"]
