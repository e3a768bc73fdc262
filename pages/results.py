"""Results: findings, tables, trends, groups, drivers and waves, a tab for each."""

from functools import partial

import streamlit as st

from pith.pages import drivers, findings, tables, trends, waves
from pith.pages.shell import context, navigation

_TABS = {
    "Findings": findings.show,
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
    navigation.tabs("result", {name: partial(show, view) for name, show in _TABS.items()})


if __name__ == "__main__":
    main()
