import csv
import json
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from benchmarks import generated
from pith.engine import hardware
from pith.engine.encoders import sentence, torch_networks
from pith.engine.encoders.bert_int8 import BertGraph, quantise_weights
from pith.engine.encoders.cache import keep_only
from pith.engine.encoders.files import (
    ENGLISH,
    MULTILINGUAL,
    BertFiles,
    DownloadError,
    locate_encoder,
)
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.errors import InputError
from pith.engine.progress import Progress
from pith.engine.vectors import hash_texts, unit
from tests.conftest import ROOT
from tests.engine.encoders.conftest import TEXTS


def reference(folder, texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu").encode(texts, normalize_embeddings=True)


def cosines(left, right):
    return (left * right).sum(axis=1)


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_default_encoders_agree_with_sentence_transformers(name):
    try:
        folder = locate_encoder(name)
    except DownloadError:
        pytest.skip("the encoder is not downloaded, and the hub cannot be reached")
    with (ROOT / "pith/sample/comments.csv").open(encoding="utf-8") as file:
        texts = [max(row, key=len) for row in csv.reader(file)][1:25]
    texts += ["Straßenlaterne defekt", "配送が遅い", "👍", "refund", "slow " * 100]
    expected = reference(folder, texts)
    precise = SentenceEncoder(folder, precision="float32", adapter="")
    exact = precise.embed(texts)
    assert cosines(exact, expected).min() > 0.9995
    encoder = SentenceEncoder(folder, precision="int8", adapter="")
    quick = encoder.embed(texts)
    assert cosines(quick, expected).mean() > 0.995
    assert cosines(quick, expected).min() > 0.98
    assert np.array_equal(quick[-3:], encoder.embed([*texts[-3:], "thanks", "👎"])[:3])
    assert np.array_equal(exact[-2:-1], precise.embed(texts[-2:-1]))


@pytest.mark.parametrize("precision", ["int8", "float32", "bfloat16"])
def test_every_precision_agrees_with_sentence_transformers(folder, precision):
    encoder = SentenceEncoder(folder, precision=precision)
    assert encoder.precision == precision
    assert cosines(encoder.embed(TEXTS), reference(folder, TEXTS)).min() > 0.999


@pytest.mark.parametrize("precision", ["int8", "float32", "bfloat16"])
def test_token_states_agree_with_sentence_transformers(folder, precision):
    from sentence_transformers import SentenceTransformer

    encoder = SentenceEncoder(folder, precision=precision)
    vectors, tokens = encoder.read(TEXTS)
    peer = SentenceTransformer(str(folder), device="cpu")
    expected = peer.encode(TEXTS, output_value="token_embeddings")
    assert tokens.lengths.tolist() == list(map(len, expected))
    assert cosines(unit(tokens.states), unit(torch.cat(expected).numpy())).min() > 0.995
    assert np.array_equal(vectors, encoder.embed(TEXTS))


def test_token_states_come_back_from_the_cache_until_they_are_forgotten(folder, tmp_path):
    def read():
        encoder, seen = SentenceEncoder(folder, cache=tmp_path), []
        block = encoder._read_block
        encoder._read_block = lambda some, tell: seen.extend(some) or block(some, tell)
        return encoder.read(texts)[1].states, seen

    texts = sorted(set(TEXTS))
    (first, all_seen), (second, none_seen) = read(), read()
    keep_only(tmp_path, hash_texts(texts[:5] + texts[7:]))
    third, some_seen = read()
    assert (all_seen, none_seen, some_seen) == (texts, [], texts[5:7])
    assert np.array_equal(first, second) and np.array_equal(first, third)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_an_embedding_does_not_depend_on_its_batch(folder, precision):
    encoder = SentenceEncoder(folder, precision=precision)
    together = encoder.embed(TEXTS)

    @settings(max_examples=30)
    @given(st.lists(st.integers(0, len(TEXTS) - 1), max_size=40))
    def check(rows):
        assert np.array_equal(encoder.embed([TEXTS[row] for row in rows]), together[rows])

    check()


def test_other_architectures_go_through_sentence_transformers(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "first-token")
    pooling = {"word_embedding_dimension": 64, "pooling_mode_cls_token": True}
    (other / "1_Pooling/config.json").write_text(
        json.dumps({**pooling, "pooling_mode_mean_tokens": False})
    )
    encoder = SentenceEncoder(locate_encoder(str(other)), precision="int8")
    vectors = encoder.embed(TEXTS)
    assert encoder.precision == "float32"
    assert cosines(vectors, reference(other, TEXTS)).min() > 0.999
    assert cosines(vectors, SentenceEncoder(folder).embed(TEXTS)).mean() < 0.9


def test_the_graph_is_valid_onnx(folder):
    model = onnx.load_from_string(BertGraph(BertFiles(folder)).serialised())
    onnx.checker.check_model(model)
    assert sum(node.op_type == "MatMulIntegerToFloat" for node in model.graph.node) == 2 * 6


def test_a_kept_graph_needs_no_onnx_and_serves_only_its_encoder(folder, tmp_path, monkeypatch):
    other = generated.encoder(tmp_path / "other", width=64, depth=2, heads=4, seed=1)

    def embedded(graphs):
        both = (SentenceEncoder(f, precision="int8", graphs=graphs) for f in (folder, other))
        return [encoder.embed(TEXTS) for encoder in both]

    expected = embedded(None)
    assert np.array_equal(embedded(tmp_path / "graphs"), expected)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert np.array_equal(embedded(tmp_path / "graphs"), expected)


@pytest.mark.parametrize("harm", ["empty", "cut", "weights", "no folder"])
def test_a_damaged_graph_changes_no_result(folder, tmp_path, harm):
    graphs = tmp_path / "graphs"
    expected = SentenceEncoder(folder, precision="int8", graphs=graphs).embed(TEXTS)
    (path,) = graphs.iterdir()
    data = path.read_bytes()
    if harm == "no folder":
        shutil.rmtree(graphs)
        graphs.write_text("in the way")
    else:
        zeroed = data[:-5000] + bytes(1000) + data[-4000:]
        path.write_bytes({"empty": b"", "cut": data[: len(data) // 2], "weights": zeroed}[harm])
    encoder = SentenceEncoder(folder, precision="int8", graphs=graphs)
    assert np.array_equal(encoder.embed(TEXTS), expected)
    assert harm == "no folder" or path.read_bytes() == data


@given(st.integers(0, 1000), st.integers(2, 33))
def test_no_pair_of_weights_can_saturate_sixteen_bits(seed, width):
    weight = np.random.default_rng(seed).uniform(-1, 1, (20, width)).astype(np.float32)
    levels, steps = quantise_weights(weight)
    pairs = levels[:, : width // 2 * 2].astype(int).reshape(20, -1, 2)
    assert 255 * np.abs(pairs.sum(axis=2)).max() < 2**15
    assert np.all(np.abs(levels * steps[:, None] - weight) <= steps[:, None] * 0.501)


def test_int8_needs_no_torch(folder):
    code = (
        "import sys, pathlib; from pith.engine.encoders.sentence import SentenceEncoder;"
        "SentenceEncoder(pathlib.Path(sys.argv[1]), precision='int8').embed(['a']);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, folder], cwd=ROOT).returncode == 0


def test_the_precision_follows_the_machine_the_variable_and_the_run(folder, monkeypatch):
    for fast, expected in [(True, "int8"), (False, "float32")]:
        monkeypatch.setattr(hardware, "_has_fast_integers", lambda fast=fast: fast)
        assert SentenceEncoder(folder).precision == expected
    assert SentenceEncoder(folder, "cuda").precision == "float16"
    assert SentenceEncoder(folder, "cpu", precision="float16").precision == "float32"
    assert SentenceEncoder(folder, "cuda", precision="int8").device == "cpu"
    monkeypatch.setenv("PITH_PRECISION", "bfloat16")
    assert SentenceEncoder(folder).precision == "bfloat16"
    assert SentenceEncoder(folder, precision="int8").precision == "int8"
    monkeypatch.setenv("PITH_PRECISION", "int4")
    with pytest.raises(InputError, match="PITH_PRECISION is one of int8"):
        SentenceEncoder(folder)


def test_a_folder_that_is_no_encoder_is_refused_in_words(folder, tmp_path):
    with pytest.raises(InputError, match="no encoder folder"):
        locate_encoder(str(tmp_path / "absent"))
    with pytest.raises(InputError, match="is not a sentence encoder"):
        locate_encoder(str(tmp_path))
    for name in ("model.safetensors", "tokenizer.json", "config.json"):
        damaged = shutil.copytree(folder, tmp_path / name)
        (damaged / name).write_bytes(b"cut short")
        with pytest.raises(InputError, match="could not be loaded"):
            SentenceEncoder(locate_encoder(str(damaged))).embed(["a"])


def test_a_failed_download_offers_the_corpus_encoder(tmp_path):
    no_pauses = "import time; time.sleep = lambda seconds: None"  # between the client's retries
    code = f"{no_pauses}; from pith.engine.encoders.files import *; locate_encoder(ENGLISH)"
    with socket.socket() as unused:  # bound and not listening, so it refuses
        unused.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{unused.getsockname()[1]}", "NO_PROXY": "*"}
        environment = {**os.environ, **hub, "no_proxy": "*", "HF_HUB_CACHE": str(tmp_path)}
        result = subprocess.run(
            [sys.executable, "-c", code], cwd=ROOT, env=environment, capture_output=True, text=True
        )
    assert "DownloadError: The encoder sentence-transformers/all-MiniLM" in result.stderr
    assert "--encoder corpus" in result.stderr


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


@pytest.mark.parametrize(("room", "ends_on"), [(300, "cuda"), (10, "cpu"), (None, "cpu")])
def test_a_full_gpu_halves_the_batch_and_then_falls_back(folder, monkeypatch, room, ends_on):
    class SmallCard(torch_networks.Bert):
        """Computes on the processor, and has room for so many tokens, or not for the weights."""

        def __init__(self, folder, device, precision, adapter):
            if device == "cuda" and room is None:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            super().__init__(folder, "cpu", "float32")
            self.on_gpu = device == "cuda"

        def forward(self, ids):
            if self.on_gpu and self.batch_tokens > room:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            return super().forward(ids)

    expected = SentenceEncoder(folder, precision="float32").embed(TEXTS)
    monkeypatch.setattr(torch_networks, "Bert", SmallCard)
    encoder, progress = SentenceEncoder(folder, "cuda"), Notes()
    assert np.array_equal(encoder.embed(TEXTS, progress), expected)
    assert encoder.device == ends_on
    assert ["ran out of memory" in note for note in progress.notes] == [True] * (ends_on == "cpu")


def test_the_forward_pass_stays_on_its_device(folder):
    """The meta device has no values, so any copy back or wait for a result fails there."""
    network = torch_networks.Bert(folder, "meta", "float16")
    vectors = network.forward_all([np.ones((3, 5), np.int64), np.ones((40, 7), np.int64)])
    assert (vectors.device.type, vectors.shape, vectors.dtype) == ("meta", (43, 64), torch.float32)


def test_progress_rises_to_the_end(folder, monkeypatch):
    monkeypatch.setattr(sentence, "BLOCK", 50)
    reports, progress = [], Progress()
    progress.advance = reports.append
    SentenceEncoder(folder).embed(TEXTS, progress)
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert reports[-1] == 1


def altered(folder, copy, name, content):
    shutil.copytree(folder, copy)
    (copy / name).write_text(json.dumps(content))
    return copy


def test_a_copy_with_other_settings_is_another_encoder(folder, tmp_path):
    prompts = {"prompts": {"query": f"{TEXTS[1]} "}, "default_prompt_name": "query"}
    changes = {
        "1_Pooling/config.json": {
            "word_embedding_dimension": 64,
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "sentence_bert_config.json": {"max_seq_length": 4},
        "config_sentence_transformers.json": prompts,
    }
    first, texts = SentenceEncoder(folder, cache=tmp_path, precision="float32"), TEXTS[:9]
    usual = first.embed(texts)
    for number, change in enumerate(changes.items()):
        copy = altered(folder, tmp_path / str(number), *change)
        other = SentenceEncoder(copy, cache=tmp_path, precision="float32")
        assert (other.fingerprint, other.settings != first.settings) == (first.fingerprint, True)
        assert cosines(other.read(texts)[0], reference(copy, texts)).min() > 0.999
        assert cosines(other.embed(texts), usual).min() < 0.999


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_missing_weight_is_not_made_up(folder, tmp_path, precision):
    weights = load_file(shutil.copytree(folder, tmp_path / "less") / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, tmp_path / "less" / "model.safetensors")
    with pytest.raises(InputError, match="could not be loaded"):
        SentenceEncoder(tmp_path / "less", precision=precision).embed(TEXTS[:9])


def test_a_bert_with_a_head_loads_without_a_word(folder, tmp_path, capfd):
    weights = load_file(shutil.copytree(folder, tmp_path / "headed") / "model.safetensors")
    weights = {f"bert.{name}": array for name, array in weights.items()}
    save_file(weights | {"cls.bias": np.ones(3, "f4")}, tmp_path / "headed" / "model.safetensors")
    both = (SentenceEncoder(place, precision="float32") for place in (folder, tmp_path / "headed"))
    assert np.array_equal(*(encoder.embed(TEXTS[:9]) for encoder in both))
    assert capfd.readouterr() == ("", "")


def test_what_is_not_a_number_never_reaches_the_cache(folder, tmp_path):
    weights = load_file(shutil.copytree(folder, tmp_path / "nan") / "model.safetensors")
    weights["embeddings.LayerNorm.bias"][0] = np.nan
    save_file(weights, tmp_path / "nan" / "model.safetensors")
    encoder = SentenceEncoder(tmp_path / "nan", cache=tmp_path / "cache", precision="float32")
    with pytest.raises(InputError, match="not numbers"):
        encoder.embed(TEXTS[:9])
    assert not list((tmp_path / "cache").rglob("*.safetensors"))
