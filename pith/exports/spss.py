"""The file as an SPSS file, with a labelled 0/1 variable for each topic and net."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from pith.engine.coding.lines import NET, TOPIC
from pith.engine.coding.sentiment import Tone
from pith.engine.errors import InputError
from pith.engine.tables import Column
from pith.engine.tables.columns import plain_numbers
from pith.engine.tables.read.spss import read_sav
from pith.engine.tables.table import Source, excerpt
from pith.engine.text.non_answers import NoReason
from pith.exports import sheets
from pith.workspace import datasets, setups
from pith.workspace.views import View

# In bytes.
LONGEST_NAME, LONGEST_LABEL, LONGEST_VALUE_LABEL, LONGEST_TEXT = 56, 255, 120, 32_767
_RESERVED = frozenset(
    ["all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"]
)
_TONES = {int(tone): tone.label.capitalize() for tone in Tone}
_FLAG = {0: "Not mentioned", 1: "Mentioned"}


@dataclass
class _File:
    """Values by variable, and the dictionary as `write_sav` takes it."""

    values: dict[str, Any] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)

    def add(self, wanted: str, label: str, values: Any, **details: Any) -> None:
        name = _cut(re.sub(r"[^\w.]+", "_", wanted), LONGEST_NAME).strip("_.")
        stem = name = name if name[:1].isalpha() and name.lower() not in _RESERVED else f"v{name}"
        taken, copy = {own.casefold() for own in self.values}, 1
        while name.casefold() in taken:
            name = f"{stem}_{(copy := copy + 1)}"
        self.values[name] = values
        for kind, value in {"column_labels": _cut(label, LONGEST_LABEL), **details}.items():
            self.about.setdefault(kind, {})[name] = value

    def add_codes(self, name: str, label: str, codes: np.ndarray, labels: dict[int, str]) -> None:
        self.add(
            name,
            label,
            codes.astype(float),
            variable_value_labels={n: _cut(own, LONGEST_VALUE_LABEL) for n, own in labels.items()},
            variable_format=f"F{len(str(max(labels)))}.0",
            variable_measure="nominal",
        )


def write(sink: IO[bytes], view: View, others: Sequence[View] = ()) -> None:
    import pandas as pd
    import pyreadstat

    file = _as_it_was(view) if view.dataset.options.format == "sav" else _from_cells(view)
    columns = sheets.text_columns(view, *others)
    for own, stem in zip(columns, sheets.stems(columns), strict=True):
        _add_main_topic(file, own, stem)
        _add_lines(file, own.with_lines(pooled=False), stem)
        if len(own.columns) > 1 and own.id == own.columns[-1].id:
            _add_lines(file, own.with_lines(), f"{stem}_any")
    with tempfile.TemporaryDirectory() as folder:  # it writes only to a path
        path = Path(folder) / "codes.sav"
        try:
            pyreadstat.write_sav(pd.DataFrame(file.values), path, row_compress=True, **file.about)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise InputError(f"This cannot be written as an SPSS file: {error}.") from error
        with path.open("rb") as written:
            shutil.copyfileobj(written, sink)


def check(view: View) -> None:
    import pyarrow.compute as pc

    for column, cells in zip(view.dataset.headings, view.cells.columns, strict=True):
        if (row := pc.index(pc.greater(pc.binary_length(cells), LONGEST_TEXT), True).as_py()) >= 0:
            raise InputError(
                f"An SPSS text holds {LONGEST_TEXT:,} bytes, and row {row + 1:,} has more in "
                f"column {excerpt(column.label)}. Export CSV or Parquet instead."
            )


def _as_it_was(view: View) -> _File:
    values, about = read_sav(
        Source(datasets.original(view.dataset_id), view.dataset.name),
        encoding=view.dataset.options.encoding,
        user_missing=True,
        disable_datetime_conversion=True,
    )
    file = _File(dict(values.items()))
    for name, kind in about.original_variable_types.items():
        # The writer takes a text variable's width from its longest value. SPSS pads all anyway.
        if width := re.fullmatch(r"A(\d+)", kind or ""):
            first, *rest = values[name].fillna("")
            file.values[name] = [first + " " * (int(width[1]) - len(first.encode())), *rest]
    file.about = {
        "file_label": about.file_label or "",
        "note": about.notes or None,
        "column_labels": about.column_names_to_labels,
        "variable_value_labels": about.variable_value_labels,
        "missing_ranges": about.missing_ranges,
        "variable_display_width": about.variable_display_width,
        "variable_measure": about.variable_measure,
        "variable_format": {n: own for n, own in about.original_variable_types.items() if own},
    }
    return file


def _from_cells(view: View) -> _File:
    check(view)
    file = _File()
    for column in view.dataset.columns:
        file.add(column.name or str(column.position + 1), column.label, **_variable(view, column))
    return file


def _variable(view: View, column: Column) -> dict[str, Any]:
    """Numeric if no cell is lost by that, and else text."""
    cells = view.cells.column(column.position)
    numbers, texts = plain_numbers(column, cells), cells.to_pylist()
    if not numbers or any(text.strip() and text not in numbers for text in set(texts)):
        return {"values": texts, "variable_measure": "nominal"}
    anchors = {
        number: _cut(text, LONGEST_VALUE_LABEL)
        for text, number in numbers.items()
        if any(map(str.isalpha, text))
    }
    is_whole = all(number.is_integer() for number in numbers.values())
    width = max(len(f"{number:.0f}") for number in numbers.values())
    return {
        "values": [numbers.get(text, np.nan) for text in texts],
        "variable_measure": "scale",
        "variable_format": f"F{width}.0" if is_whole else f"F{width + 4}.3",
        **({"variable_value_labels": anchors} if anchors else {}),
    }


def _add_main_topic(file: _File, view: View, stem: str) -> None:
    coding = view.coding
    placed, names = np.diff(coding.members.indptr) > 0, {own.id: own.name for own in coding.topics}
    main = np.where(placed, coding.ids[coding.main], np.nan)
    file.add_codes(f"{stem}_topic", f"{_asked(view)}: main topic", main, names)


def _add_lines(file: _File, view: View, stem: str) -> None:
    question, lines = _asked(view), view.set_up(base=setups.EVERYONE, by_sentiment=False).lines
    who = view.basis.who
    in_base = {0: "Not in the base", 1: "In the base"}
    file.add_codes(f"{stem}_base", f"{question}: base ({who})", view.lines.in_base, in_base)
    for k, line in enumerate(lines.topics):
        if (kind := lines.about[k].kind) == TOPIC:
            name = f"topic_{line.id}"
        elif kind == NET:
            name = f"net_{lines.of_kind(NET).index(k) + 1}"
        else:
            name = NoReason(-1 - line.id).name.lower()
        flags = lines.members[:, [k]].toarray()[:, 0]
        file.add_codes(f"{stem}_{name}", f"{question}: {line.name}", flags, _FLAG)
    if lines.tones is None:
        return
    for k in lines.of_kind(TOPIC):
        topic, tones = lines.topics[k], lines.tones[:, [k]].toarray()[:, 0]
        label = f"{question}: sentiment on {topic.name}"
        file.add_codes(f"{stem}_tone_{topic.id}", label, np.where(tones, tones, np.nan), _TONES)


def _asked(view: View) -> str:
    return _cut(view.question, LONGEST_LABEL // 2)


def _cut(text: str, size: int) -> str:
    return " ".join(text.split()).encode()[:size].decode(errors="ignore")
