"""Writing Parquet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO

import pyarrow as pa

from pith.engine.tables.columns import column_labels


def write_parquet(sink: IO[bytes], names: Sequence[str], batches: Iterable[pa.Table]) -> None:
    """Every value as it is. Blank and repeated names, which readers refuse, get their position."""
    import pyarrow.parquet as pq

    times = Counter(names)
    kept = {name for name in names if name.strip() and times[name] == 1}
    unique = [
        name if name in kept else label
        for name, label in zip(names, column_labels(names), strict=True)
    ]
    rest = iter(batches)
    first = next(rest, None)
    if first is None:
        first = pa.table([pa.array([], pa.string())] * len(unique), names=unique)
    schema = pa.schema(zip(unique, first.schema.types, strict=True))
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for batch in chain([first], rest):
            writer.write_table(batch.rename_columns(unique).cast(schema))
