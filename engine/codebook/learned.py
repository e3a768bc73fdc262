"""The model that a learning holds, and the run as that model codes it."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from safetensors.numpy import load

from pith.engine.coding import Topic
from pith.engine.legacy import heads
from pith.engine.models.result import Settings, Topics, Trained, under
from pith.engine.models.thresholds import EVEN_CHANCE, Thresholds
from pith.engine.training.recipe import Reads
from pith.engine.training.run import Run, model_to_bytes

MOST_BYTES = 2**28  # far more than 500 topics need; a stranger's file might unpack without end
# A codebook may hold dozens of learnings, so each keeps only what codes a text or is shown.
DICTIONARY_WORDS = 100  # of each topic
LEXICON_STEP = 1 / 32


def pack(
    model: str, settings: Settings, reads: Reads, thresholds: Thresholds, trained: Trained
) -> str:
    """Compressed and in Base64. Beside the run's words and encoder, it is a whole model."""
    topics, weights = trained.model.topics(), trained.model.arrays()
    least = np.sort(topics.dictionary)[:, -DICTIONARY_WORDS:][:, :1]
    topics = replace(topics, dictionary=topics.dictionary * (topics.dictionary >= least))
    weights["scorer.lexicon"] = (weights["scorer.lexicon"] / LEXICON_STEP).round() * LEXICON_STEP
    info = {
        "model": model,
        "reads": reads,
        "settings": settings,
        "thresholds": asdict(thresholds),
        "metrics": trained.metrics,
        "history": trained.history,
    }
    described = np.frombuffer(json.dumps(info).encode(), np.uint8)
    data = model_to_bytes(topics, weights, {"info": described, "topics.word_space": None})
    return b64encode(zlib.compress(data, 1)).decode()


def unpack(packed: str, run: Run, topics: Sequence[Topic]) -> Run:
    """`run` with the learned model in place of its own. `topics` are those that were learned."""
    arrays = load(zlib.decompressobj().decompress(b64decode(packed), MOST_BYTES))
    run = replace(
        run,
        info=replace(run.info, topics=len(topics), cutoff=EVEN_CHANCE, nets=(), legacy=None),
        names=[topic.name for topic in topics],
        centres=np.stack([topic.centre for topic in topics]),
    )
    if "info" not in arrays:
        return heads.as_run(arrays, run, topics)
    stored = json.loads(arrays["info"].tobytes())
    return replace(
        run,
        info=replace(
            run.info,
            **{name: stored[name] for name in ("model", "settings", "reads", "metrics", "history")},
            thresholds=Thresholds(**stored["thresholds"]),
        ),
        topics=Topics(**under("topics.", arrays), word_space=run.topics.word_space),
        weights=under("model.", arrays),
    )
