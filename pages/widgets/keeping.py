"""Save a codebook, or delete a run or a file."""

from pathlib import PurePath

import streamlit as st

from pith.engine.codebook.file import SUFFIX
from pith.pages.shell import navigation, tab
from pith.pages.widgets import download
from pith.workspace.coding import codebooks, runs
from pith.workspace.data import datasets


def codebook_button(run: runs.RunRecord) -> None:
    download.button(
        "Download the codebook",
        "download-codebook",
        f"{PurePath(run.source).stem[:80]}-run{run.id}{SUFFIX}",
        lambda: codebooks.to_file(codebooks.current(run.id)),
        help="The model and your edits, to import under Data on another machine. It holds none of "
        "your rows, but it does hold their vocabulary and the topics' names.",
    )


@st.dialog("Delete this codebook?")
def delete_run(run: runs.RunRecord) -> None:
    st.text(f"{run.question}\nRun {run.id} · {run.source}")
    st.write("Its topics, your edits and its codes in every wave are removed. Your files stay.")
    if st.button("Delete for good", type="primary"):
        here = tab.this()
        runs.delete(run.id)
        here.outcome = f"Deleted run {run.id}"
        navigation.go("data")


@st.dialog("Delete this file?")
def delete_file(dataset: datasets.Dataset) -> None:
    st.text(dataset.name)
    st.write("Its rows, their codes and its jobs are removed for good. Its codebooks stay.")
    if st.button("Delete for good", type="primary"):
        datasets.delete(dataset.id)
        navigation.go("data")
