"""A whole run on a GPU: token states, learning and sentiment, against the same on the CPU."""

import numpy as np
import pytest
import torch

from benchmarks import generated

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_learning_and_sentiment_on_the_gpu_agree_with_the_cpu(tmp_path):
    from benchmarks import gpu
    from pith.engine.coding.coder import Coder

    texts = generated.texts(2000)
    on_gpu = gpu.trained(texts, generated.encoder(tmp_path), "cuda")
    on_cpu, found = Coder.open(on_gpu.run), []
    assert (on_gpu.encoder.device, on_gpu.model.device) == ("cuda", "cuda")
    assert (on_cpu.encoder.device, on_cpu.model.device) == ("cpu", "cpu")
    edits = gpu.reviewed(on_cpu, texts)
    for coder in (on_gpu, on_cpu):
        rows = coder.code(texts), gpu.as_cells(texts)
        learned = [*edits, gpu.learned(coder, edits, rows)]
        coded, coding = gpu.recoded(coder, learned, rows)
        found.append(gpu.tones(gpu.judge(coder, rows), coded, coding, texts).toarray())
    counted = found[0] + found[1] > 0
    assert counted.sum() >= len(texts)
    assert np.mean(found[0][counted] == found[1][counted]) > 0.97
