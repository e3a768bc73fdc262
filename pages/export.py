"""Export: leave with your own file, plus codes."""

from pathlib import PurePath

import streamlit as st

from pith import exports
from pith.engine.errors import InputError
from pith.exports import sheets
from pith.pages.parts import context, literal
from pith.workspace import views
from pith.workspace.views import View

PREVIEW_ROWS = 100
_MAIN = {
    "codes.csv": ("Your file with its codes", "Every row, its topics and their weights.", "CSV"),
    "codes.xlsx": (
        "Excel workbook",
        "A 0/1 column per topic, a summary, the codebook and the accuracy.",
        "Excel",
    ),
    "report.html": (
        "Report",
        "Topics, quotes and trends in one file that opens offline, without Pith.",
        "report",
    ),
}
_MORE = {
    "topics.csv": "Topic words (CSV)",
    "codes.parquet": "Codes (Parquet)",
    "run.json": "Settings and metrics (JSON)",
}
_READING_THE_FILE = """
- **To count a topic, use `topic_ids`**, or the workbook's 0/1 columns. It lists every topic that a
  row counts under, as Pith's shares do. `topic` is only the main one, or an uncertain row's guess.
- In the CSV, a cell that starts with `=`, `+`, `-` or `@` and is not a number gets an apostrophe in
  front, so that Excel cannot run it as a formula. The workbook and Parquet keep every cell as is.
"""


def main() -> None:
    st.title("Export")
    view = context.current_view()
    for place, (name, (title, about, kind)) in zip(
        st.columns(len(_MAIN)), _MAIN.items(), strict=True
    ):
        with place, st.container(border=True, height="stretch"):
            st.subheader(title)
            st.caption(about)
            st.space("stretch")
            _download(view, name, f"Download {kind}", primary=name == "codes.csv")
    with st.container(horizontal=True):
        for name, label in _MORE.items():
            _download(view, name, label)
    st.markdown(_READING_THE_FILE)
    st.header("Preview")
    _preview(view)


def _download(view: View, name: str, label: str, *, primary: bool = False) -> None:
    try:
        exports.check(view, name)
    except InputError as error:
        literal.note(str(error))
        return
    st.download_button(
        label,
        lambda: exports.to_bytes(views.get(view.id), name),  # with any edit from another tab
        f"{PurePath(view.dataset.name).stem[:80]}-run{view.run_id}.{view.id}-{name}",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


def _preview(view: View) -> None:
    sheet = sheets.codes(view)
    first = next(iter(sheet.batches)).slice(0, PREVIEW_ROWS)
    own = len(view.dataset.columns)
    shown = [view.text_column, *range(own, own + len(sheets.VERDICT))]
    labels = [view.dataset.columns[view.text_column].label, *(sheet.names[k] for k in shown[1:])]
    st.dataframe(first.select(shown).rename_columns(labels), hide_index=True, placeholder="")
    st.caption(
        f"The texts and their codes, for the first {len(first):,} of {sheet.rows:,} rows. "
        f"The download also has {literal.counted(own - 1, 'other column')} of yours, "
        "and a weight for each topic."
    )


if __name__ == "__main__":
    main()
