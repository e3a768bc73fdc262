"""Find a sentence encoder's files: in a folder, in the download cache, or on the hub."""

import hashlib
from pathlib import Path
from typing import Any

from pith.engine.errors import InputError
from pith.engine.progress import SILENT, Progress

CORPUS = "corpus"
ENGLISH = "all-MiniLM-L6-v2"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"

# No pickles and no code: configuration, vocabulary and safetensors only.
_FILES = ["*.json", "*.safetensors", "*.model", "vocab.txt", "merges.txt"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


class DownloadError(InputError):
    """An encoder could not be fetched. The corpus encoder would work without it."""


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
    repository = name if "/" in name else f"sentence-transformers/{name}"
    return _in_hub_cache(repository) or _cached(repository) or _download(repository, progress)


def fingerprint(folder: Path) -> str:
    """A digest of the weights and the vocabulary, which together decide every embedding."""
    digest = hashlib.sha256()
    for path in [*sorted(folder.rglob("*.safetensors")), folder / "tokenizer.json"]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _is_complete(folder: Path) -> bool:
    described = (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()
    return described and any(folder.glob("*.safetensors"))


def _in_hub_cache(repository: str) -> Path | None:
    """The usual case, by the cache's documented layout. The hub's client is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
    try:
        folder = home / "snapshots" / (home / "refs/main").read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return None
    described = ("modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
    is_whole = _is_complete(folder) and all((folder / name).is_file() for name in described)
    return folder if is_whole and (folder / "model.safetensors").is_file() else None


def _cached(repository: str) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            repository,
            allow_patterns=_FILES,
            ignore_patterns=_OTHER_RUNTIMES,
            local_files_only=True,
        )
    except (OSError, ValueError):
        return None
    return Path(folder) if _is_complete(Path(folder)) else None


def _download(repository: str, progress: Progress) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    progress.stage("Downloading the encoder")
    try:
        folder = snapshot_download(
            repository,
            allow_patterns=_FILES,
            ignore_patterns=_OTHER_RUNTIMES,
            tqdm_class=_reporting_bar(progress),
        )
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise _failed(repository, "no folder or public model has that name") from error
    except Exception as error:  # the hub's client passes on whatever its transport raises
        raise _failed(repository, "the model hub could not be reached or refused") from error
    if not _is_complete(Path(folder)):
        raise _failed(repository, "it has no tokenizer.json or no safetensors weights")
    return Path(folder)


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
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "disable": False})

        def display(self, *args: Any, **options: Any) -> bool:
            if self.unit == "B" and self.total:
                progress.advance(min(self.n / self.total, 1.0))
            return False

    return Bar
