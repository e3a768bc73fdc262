"""Read a safetensors file without loading it.

The safetensors library copies whole tensors. Of a table of 250,000 tokens, or a block of cached
embeddings, only the rows that are asked for should be read.
"""

import json
import math
from pathlib import Path

import numpy as np

_TYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8"}


def map_arrays(path: Path) -> dict[str, np.ndarray]:
    """The file's arrays, mapped to memory. ValueError if it is damaged or holds other types."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    try:
        header = json.loads(data[8:start].tobytes())
        header.pop("__metadata__", None)
        return {
            name: np.frombuffer(
                data,
                _TYPES[entry["dtype"]],
                math.prod(entry["shape"]),
                start + entry["data_offsets"][0],
            ).reshape(entry["shape"])
            for name, entry in header.items()
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a safetensors file that NumPy can read") from error
