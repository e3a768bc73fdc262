"""Reading SPSS files, in a process of its own since the reader is native code.

A column is named by its variable's label, a cell by its value's label, and a value that the file
declares missing is blank, but in an export.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any

import pyarrow as pa

from pith.engine.errors import InputError
from pith.engine.tables.limits import check_shape, confined, memory_to_read
from pith.engine.tables.read.parquet import as_text, gather_batches
from pith.engine.tables.table import ReadOptions, Source, Table, Variable

CELLS_AT_ONCE = 4_000_000
PERIODS = ["MOYR", "QYR", "WKYR"]  # formats that pyreadstat would leave as counts of seconds


def read_spss(source: Source, options: ReadOptions, *, with_missing: bool = False) -> Table:
    read = partial(_contents, source, options.encoding, with_missing)
    with closing(confined(memory_to_read(source.size, source.size), read)) as contents:
        variables = next(contents)
        names, cells = gather_batches(contents, source.size)
    if not cells.rows:
        raise InputError("The file has variables but no cases. Export it again with its data.")
    return Table(names, cells, ReadOptions("sav", options.encoding), variables=variables)


def read_sav(source: Source, **details: Any) -> tuple[Any, Any]:
    """The values and the dictionary, as pyreadstat gives them."""
    import pyreadstat

    try:
        with source.open() as stream:
            return pyreadstat.read_sav(stream, **details)  # type: ignore[no-any-return,call-overload]
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{source.name} cannot be read as an SPSS file ({error}). Save it again. If its text "
            "is in another encoding than it says, name that one."
        ) from error


def _contents(source: Source, encoding: str | None, with_missing: bool = False) -> Iterator[Any]:
    """The variables, and then batches of cells."""
    read = partial(read_sav, source, encoding=encoding, output_format="dict")
    read = partial(read, user_missing=with_missing, extra_date_formats=PERIODS)
    about = read(metadataonly=True)[1]
    names = about.column_names
    check_shape(about.number_rows or 0, len(names))
    labels = [_labels(about.variable_value_labels.get(name, {})) for name in names]
    yield [
        Variable(
            name,
            {label: code for code, label in by_code.items() if isinstance(code, float)},
            about.variable_measure.get(name) == "ordinal",
        )
        for name, by_code in zip(names, labels, strict=True)
    ]
    headings = [(about.column_names_to_labels[name] or "").strip() or name for name in names]
    start, step = 0, CELLS_AT_ONCE // len(names)
    while True:
        values = read(row_offset=start, row_limit=step)[0]
        columns = [
            _cells(values[name], by_code) for name, by_code in zip(names, labels, strict=True)
        ]
        yield pa.record_batch(columns, headings)
        if len(columns[0]) < step or (start := start + step) == about.number_rows:
            return


def _labels(given: Mapping[Any, str]) -> dict[Any, str]:
    """Values that share a label are told apart by their codes, as in "High (9)"."""
    labels = {code: label.strip() for code, label in given.items() if label.strip()}
    times = Counter(labels.values())
    return {
        code: label if times[label] == 1 else f"{label} ({str(code).removesuffix('.0')})"
        for code, label in labels.items()
    }


def _cells(values: list[Any], labels: Mapping[Any, str]) -> pa.Array:
    typed = pa.array(values, from_pandas=True)
    cells = as_text(
        typed.cast(pa.time32("s"), safe=False) if pa.types.is_time(typed.type) else typed
    )
    if not labels:
        return cells
    return pa.array(map(labels.get, values, cells.to_pylist()), pa.string())
