"""The dialog in which a banner's columns are edited, and a question gets a short label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pith.engine.errors import InputError
from pith.engine.statistics.banners import Banner, Grouping
from pith.engine.statistics.groups import MOST_GROUPS
from pith.pages.shell import tab
from pith.pages.widgets import components, literal
from pith.workspace.analysis import banners, comparisons, crosstabs
from pith.workspace.coding import views
from pith.workspace.coding.views import View
from pith.workspace.data import setups


@st.dialog("Edit the columns", width="medium", on_dismiss="rerun")
def dialog(coding_id: int) -> None:
    here = tab.this()
    try:
        view = views.get(coding_id)  # a dialog reruns alone, after each change
    except InputError as error:
        literal.error(error)
        return
    asked = [column.text_column for column in view.columns]
    # Fixed while the dialog is open, so that a change does not move the list under the analyst.
    titles = here.forms["banners"] = here.forms.get("banners") or _titles(view, asked)
    position = st.selectbox("Question", titles, format_func=titles.__getitem__)
    with st.container():  # one place, so that the editor stays where it is
        if isinstance(here.outcome, InputError):
            literal.error(here.outcome)
            here.outcome = None
    data: dict[str, Any] = {"label": view.setup.banner(position).label}
    data |= {} if position in asked else _columns(view, position)
    components.show(
        "banner", f"banner-{view.dataset_id}-{position}", data, partial(_act, view, position)
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption("Each change is stored at once, for every table, export and later wave.")
        if st.button("Done", type="primary"):
            st.rerun()


def button(view: View) -> None:
    if st.button("Edit the columns", icon=":material/view_column:"):
        tab.this().forms.pop("banners", None)
        dialog(view.id)


def _titles(view: View, asked: list[int]) -> dict[int, str]:
    others = [*comparisons.category_columns(view), *comparisons.number_columns(view)]
    positions = [*crosstabs.chosen_groups(view), *asked, *(column.position for column in others)]
    return {position: view.dataset.headings[position].title for position in positions}


def _columns(view: View, position: int) -> dict[str, Any]:
    banner, data = view.setup.banner(position), dict[str, Any]()
    if position in (column.position for column in comparisons.number_columns(view)):
        numbers = banners.numbers(view, position)
        low, *middle, high = np.nanquantile(numbers, np.linspace(0, 1, 5), method="nearest")
        example = (7, 9) if low in (0, 1) and high == 10 else sorted({*middle} - {low})
        data["cuts"], data["example"] = (
            ", ".join(f"{number:.12g}" for number in each) for each in (banner.cuts, example)
        )
        data["range"] = f"{low:.12g} to {high:.12g}"
    if position not in (column.position for column in comparisons.category_columns(view)):
        return data
    found = banners.grouping(view, position)
    largest = np.argsort(-found.sizes, kind="stable")[:MOST_GROUPS]
    data["groups"] = [_group(found, at) for at in sorted(largest) if found.worded(found.groups[at])]
    return data | {"edited": banner != Banner(position, banner.label)}


def _group(found: Grouping, at: int) -> dict[str, Any]:
    group = found.groups[at]
    return {
        "value": group.values[0],
        "name": found.names[at],
        "wording": " + ".join(found.worded(group)),
        "rows": int(found.sizes[at]),
        "hidden": group.hidden,
        "merged": len(group.values) > 1,
    }


def _act(view: View, position: int, step: components.Step) -> str:
    edits: dict[str, Callable[[Grouping], Banner]] = {
        "rename": lambda now: now.renamed(step["value"], step["text"]),
        "hide": lambda now: now.hidden(step["value"], step["hidden"]),
        "merge": lambda now: now.merged(step["values"]),
        "part": lambda now: now.parted(step["value"]),
        "order": lambda now: now.ordered(step["values"]),
    }
    match step["kind"]:
        case "label":
            banners.label(view, position, step["text"])
        case "cut":
            banners.cut(view, position, step["text"])
            _place_across(views.get(view.id), position)
        case "reset":
            banners.reset(view, position)
            _place_across(views.get(view.id), position)
        case kind:
            banners.change(view, position, edits[kind])
    return ""


def _place_across(view: View, position: int) -> None:
    """A number joins the table with its bands, and without them a measure leaves it."""
    across = list(crosstabs.chosen_groups(view))
    if view.setup.banner(position).cuts and position not in across:
        setups.change(view.dataset_id, groups=[*across, position])
    elif position not in (column.position for column in comparisons.category_columns(view)):
        setups.change(view.dataset_id, groups=[other for other in across if other != position])
