"""What loads when: beside the embedding, and on a machine that has little more than torch."""

import os
import subprocess
import sys
import threading

import pytest

from benchmarks import generated
from pith.engine.progress import Stages
from pith.engine.training.recipe import Recipe
from pith.jobs import training
from pith.workspace.data import datasets
from tests.conftest import ROOT

TEXTS = generated.texts(60, words=(3, 8))
NOT_ON_A_GPU_MACHINE = (
    "streamlit sqlalchemy alembic onnx onnxruntime click xdist pyreadstat statsmodels pptx "
    "sentence_transformers platformdirs plotly umap"
)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return generated.encoder(tmp_path_factory.mktemp("encoder"), width=32, depth=1, heads=2)


def run_without(libraries, code, **variables):
    start = f"import sys; sys.modules.update(dict.fromkeys({libraries.split()}))"
    result = subprocess.run(
        [sys.executable, "-c", f"{start}\n{code}"],
        cwd=ROOT,
        env={**os.environ, "OMP_NUM_THREADS": "1", **variables},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(("precision", "overlaps"), [("int8", True), ("float32", False)])
def test_other_work_overlaps_only_the_embedding_without_torch(
    encoder, precision, overlaps, monkeypatch
):
    monkeypatch.setenv("PITH_PRECISION", precision)
    embedding, seen = threading.Event(), []

    class Watching(Stages):
        def advance(self, fraction):
            embedding.set()

    recipe = Recipe(topics=3, encoder=str(encoder), device="cpu", settings={"epochs": 1})
    patience = 60 if overlaps else 0.5
    monkeypatch.setattr(training, "load_models", lambda **_: seen.append(embedding.wait(patience)))
    upload = datasets.read("\n".join(TEXTS).encode(), "texts.txt")
    training.train(training.Texts(upload, 0), recipe, Watching({}))
    assert seen == [overlaps]


def test_int8_embeds_without_torch(encoder):
    code = f"""
from pith.engine.encoders.sentence import open_encoder
from pith.engine.training.training_set import bags_of_words, embedded
from pith.engine.progress import SILENT
from pith.engine.training.recipe import Recipe
encoder = open_encoder({str(encoder)!r}, "cpu", SILENT)
print(len(embedded(bags_of_words({TEXTS}, Recipe()), encoder, 0).corpus))
assert "torch" not in sys.modules
"""
    assert run_without("", code, PITH_PRECISION="int8").strip() == "60"


def test_the_gpu_tests_and_benchmark_need_no_more_than_the_manual_says():
    code = """
import functools, pytest
assert pytest.main(["tests/cuda", "--collect-only", "-p", "no:cacheprovider"]) == 0
from benchmarks import gpu
gpu.generated.encoder = functools.partial(gpu.generated.encoder, width=32, depth=1, heads=2)
sys.argv = ["gpu", "--device", "cpu", "--texts", "100"]
gpu.main()
"""
    variables = {"PITH_PRECISION": "float32", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "100 texts on the CPU" in run_without(NOT_ON_A_GPU_MACHINE, code, **variables)
