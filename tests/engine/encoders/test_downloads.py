"""An encoder is fetched by its files' names, and a cache that lacks some is not used as it is."""

import json
import shutil

import pytest
from huggingface_hub import constants

from benchmarks import generated
from pith.engine.encoders.files import DownloadError, locate_encoder
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.progress import Progress
from tests.engine.encoders.hub import Hub
from tests.probing import mock_site

NAME = "someone/encoder"


class NoDownload(Progress):
    def stage(self, name):
        pytest.fail("the hub was asked")


@pytest.fixture
def offered(tmp_path, monkeypatch):
    folder = generated.encoder(tmp_path / "offered", width=16, depth=1, heads=2)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 32}')
    (folder / "pytorch_model.bin").write_text("a pickle")
    with mock_site(type("Whole", (Hub,), {"folder": folder, "cuts": False})) as address:
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield folder


def contents(folder):
    files = (path for path in folder.rglob("*.*") if path.suffix != ".bin")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def cache_only(offered, *names):
    home = offered.with_name("cache") / "models--someone--encoder"
    (home / "snapshots" / Hub.COMMIT).mkdir(parents=True)
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(Hub.COMMIT)
    for name in names:
        shutil.copy(offered / name, home / "snapshots" / Hub.COMMIT)
    return home


def test_every_file_but_a_pickle_is_fetched_once(offered):
    folder = locate_encoder(NAME)
    assert contents(folder) == contents(offered)
    assert not list(folder.glob("*.bin"))
    assert locate_encoder(NAME, NoDownload()) == folder


def test_a_cached_encoder_opens_with_no_request(offered, monkeypatch):
    folder, asked = locate_encoder(NAME), []
    for method in ("do_GET", "do_HEAD"):
        monkeypatch.setattr(Hub, method, lambda handler: asked.append(handler.path))
    assert locate_encoder(NAME) == folder
    SentenceEncoder(folder, precision="float32").embed(["late"])
    assert not asked


def test_further_modules_and_shards_are_followed(offered):
    modules = json.loads((offered / "modules.json").read_text())
    modules.append({"path": "2_Dense", "type": "sentence_transformers.models.Dense"})
    (offered / "modules.json").write_text(json.dumps(modules))
    (offered / "2_Dense").mkdir()
    (offered / "model.safetensors").rename(offered / "part-1.safetensors")
    (offered / "model.safetensors.index.json").write_text(
        json.dumps({"weight_map": {"a": "part-1.safetensors", "b": "part-2.safetensors"}})
    )
    for name in ("2_Dense/config.json", "2_Dense/model.safetensors", "part-2.safetensors"):
        (offered / name).write_text(name)
    assert contents(locate_encoder(NAME)) == contents(offered)


def test_what_another_program_fetched_in_part_is_completed_or_refused(offered, monkeypatch):
    cache_only(offered, "config.json", "tokenizer.json", "model.safetensors")
    with monkeypatch.context() as offline, pytest.raises(DownloadError):
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        locate_encoder(NAME)
    assert contents(locate_encoder(NAME)) == contents(offered)


def test_embeddings_from_a_partial_cache_are_not_used_once_it_is_completed(offered, tmp_path):
    home = cache_only(offered, "config.json", "tokenizer.json", "model.safetensors")
    texts = ["late " * 30 + "refund " * 30]
    partial = SentenceEncoder(home / "snapshots" / Hub.COMMIT, cache=tmp_path).embed(texts)
    completed = SentenceEncoder(locate_encoder(NAME), cache=tmp_path).embed(texts)
    assert (completed == SentenceEncoder(offered).embed(texts)).all()
    assert (completed != partial).any()


def test_a_model_without_modules_is_asked_about_once(offered):
    (offered / "modules.json").unlink()
    assert locate_encoder(NAME) == locate_encoder(NAME, NoDownload())


def test_one_that_pith_0_1_fetched_needs_no_hub(offered):
    names = ("config.json", "tokenizer.json", "model.safetensors")
    home = cache_only(offered, *names)
    listing = {"format_version": 1, "files": {name: {"size": 1, "blob_id": "b"} for name in names}}
    (home / "trees").mkdir()
    (home / "trees" / f"{Hub.COMMIT}.json").write_text(json.dumps(listing))
    assert locate_encoder(NAME, NoDownload()).name == Hub.COMMIT


def test_a_name_that_the_hub_lacks_is_said_to_be_unknown(offered):
    (offered / "config.json").unlink()
    with pytest.raises(DownloadError, match="no folder or public model has that name"):
        locate_encoder(NAME)


def test_a_gated_model_and_an_unwritable_cache_are_named(offered, monkeypatch):
    def refuse(handler):
        handler.send_response(403)
        handler.send_header("X-Error-Code", "GatedRepo")
        handler.end_headers()

    with monkeypatch.context() as patch:
        for method in ("do_GET", "do_HEAD"):
            patch.setattr(Hub, method, refuse)
        with pytest.raises(DownloadError, match="it is gated"):
            locate_encoder(NAME)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(offered / "config.json" / "cache"))
    with pytest.raises(DownloadError, match="cannot be written"):
        locate_encoder(NAME)
