"""A `TopicModel` that Pith 0.1 or 0.2 pickled holds its run as objects, with that time's fields."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from pith.engine.training.run import Run, RunInfo


def unpickled(old: Any) -> Run:
    run: Run = replace(old, info=RunInfo.from_json(_as_json(old.info)))
    owners = getattr(old, "word_owners", None)
    return run if owners is None else replace(run, weights={**run.weights, "word_owners": owners})


def _as_json(value: Any) -> Any:
    """Without the cached properties, whose names are private."""
    if is_dataclass(value):
        return {name: _as_json(v) for name, v in vars(value).items() if not name.startswith("_")}
    if isinstance(value, np.generic):
        return value.item()
    return list(map(_as_json, value)) if isinstance(value, tuple) else value
