"""Take a run to another machine, or delete it. Neither needs its file."""

from pathlib import PurePath

import streamlit as st

from pith.pages.parts import navigation, tab
from pith.services import codebooks, runs, sharing


def download_button(run: runs.RunRecord, *, primary: bool = False) -> None:
    st.download_button(
        "Download the codebook",
        lambda: sharing.save(codebooks.current(run.id)),  # as it stands at the click
        f"{PurePath(run.source).stem[:80]}-run{run.id}{sharing.SUFFIX}",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


def delete_button(run: runs.RunRecord) -> None:
    if st.button("Delete this run", f"delete-run-{run.id}", icon=":material/delete:"):
        confirm_delete(run)


@st.dialog("Delete this run?")
def confirm_delete(run: runs.RunRecord) -> None:
    st.text(f"{run.question}\nRun {run.id} · {run.source}")
    st.write("Its model, your edits and its codes are removed for good. Your files stay.")
    if st.button("Delete for good", type="primary"):
        here = tab.this()
        runs.delete(run.id)
        here.outcome = f"Deleted run {run.id}"
        navigation.go("data")
