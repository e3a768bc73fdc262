"""Results: tables, trends, groups, drivers and waves, a tab for each."""

import streamlit as st

from pith.pages import drivers, tables, trends, waves
from pith.pages.shell import context

_TABS = {
    "Tables": tables.show,
    "Over time": trends.over_dates,
    "By group": trends.by_groups,
    "Means": trends.of_numbers,
    "Drivers": drivers.show,
    "Waves": waves.show,
}


def main() -> None:
    st.title("Results")
    view = context.current_view(shares=True)
    tabs = st.tabs(list(_TABS), key="result", on_change="rerun", bind="query-params")
    for tab, show in zip(tabs, _TABS.values(), strict=True):
        if tab.open:
            with tab:
                show(view)


if __name__ == "__main__":
    main()
