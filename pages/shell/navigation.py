"""The screens, moving between them, and the choices that their addresses hold.

An address counts on arrival only. After that the boxes on the page are the truth, and the address
follows them: it trails the page by a round trip, so a quick click still brings the old one.

A browser keeps its addresses, and may sync them. So they hold ids and Pith's own words, and nothing
that was typed or that a file holds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import streamlit as st

from pith.pages.shell import internals, tab

# Section, then each page's file (which is also its address), title and icon.
_SCREENS = {
    "": [
        ("data", "Data", "counter_1"),
        ("topics", "Topics", "counter_2"),
        ("review", "Review", "counter_3"),
        ("results", "Results", "counter_4"),
        ("export", "Export", "counter_5"),
    ],
    "Model": [
        ("map", "Map", "scatter_plot"),
        ("sparsity", "Sparsity", "grain"),
        ("controller", "Controller", "tune"),
        ("compare", "Compare", "compare_arrows"),
        ("assistant", "Assistant", "forum"),
        ("settings", "Settings", "settings"),
    ],
}

# Streamlit adds an entry to the browser's history for every parameter that is set, and for a link
# one more, with the old page and the new parameters. Back should undo what the user did.
_ONE_STEP_A_CLICK = """<script>if (!history.pushEvery) {
  history.pushEvery = history.pushState;
  let acted = false;
  for (const event of ["pointerdown", "keydown", "click"])
    addEventListener(event, () => (acted = true), true);
  history.pushState = (...entry) => {
    acted ? history.pushEvery(...entry) : history.replaceState(...entry);
    acted = false;
  };
}</script>"""


def pages() -> dict[str, list[st.Page]]:
    return {
        section: [
            st.Page(
                path(name),
                title=title,
                url_path=name,
                icon=f":material/{icon}:",
                default=name == "data",
            )
            for name, title, icon in screens
        ]
        for section, screens in _SCREENS.items()
    }


def path(page: str) -> str:
    return "pages/review/screen.py" if page == "review" else f"pages/{page}.py"


@contextmanager
def showing(page: st.Page) -> Iterator[None]:
    """Around every page. Takes note of the address, if that is what led to this rerun."""
    here, address = tab.this(), st.query_params.to_dict()
    if here.page != page.title or internals.is_back_or_forward():
        if here.drawn_page != page.title and not internals.is_back_or_forward():
            here.visits[page.title] += 1
        here.page, here.asked, here.answered = page.title, address, set()
        here.delivered, here.arrivals = {}, here.arrivals + 1
        here.download_clicks.clear()
    clicks = set(here.download_clicks)
    drawn: dict[str, Any] = {}
    here.drawn = drawn
    st.html(_ONE_STEP_A_CLICK, unsafe_allow_javascript=True)
    yield
    here.delivered = drawn  # what a rerun draws before it is cut short may never be sent
    here.drawn_page = page.title
    here.download_clicks -= clicks  # a choice took their buttons away


def go(page: str, **parameters: object) -> NoReturn:
    internals.forget_fragments()
    tab.this().page = None
    st.switch_page(path(page), query_params=_as_text(parameters))


def link(page: str, label: str, **parameters: object) -> None:
    """To another page. Within a page, only `go` counts as arriving."""
    icon = ":material/arrow_forward:"
    st.page_link(path(page), label=label, icon=icon, query_params=_as_text(parameters))


def off_the_address(name: str) -> dict[str, Any]:
    """Arguments for a widget with the analyst's text. Back finds it as it was; a link, empty."""
    here = tab.this()
    return {"key": f"{name}-{here.visits[here.page or '']}", "persist_state": "session"}


def section(name: str, options: Sequence[str]) -> str:
    """The key for a widget that switches between a page's parts, which the address names.

    Streamlit's own binding would not follow a `go` within the page.
    """
    key = section_key(name)
    if st.session_state.get(key) not in options:
        asked = tab.this().asked.get(name) or st.query_params.get(name)
        st.session_state[key] = asked if asked in options else options[0]
    show_in_url(name, None if st.session_state[key] == options[0] else st.session_state[key])
    return key


def section_key(name: str) -> str:
    return f"{name}-{tab.this().arrivals}"


def tabs(name: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Only the open one is drawn."""
    places = st.tabs(list(parts), key=section(name, list(parts)), on_change="rerun")
    for place, draw in zip(places, parts.values(), strict=True):
        if place.open:
            with place:
                draw()


def take(name: str) -> str | None:
    """What the address asked for, once after arriving."""
    here = tab.this()
    asked = None if name in here.answered else here.asked.get(name)
    here.answered.add(name)
    return asked


def is_arriving(name: str) -> bool:
    """Whether the page has yet to `take` this name."""
    return name not in tab.this().answered


def take_number(name: str) -> int | None:
    return _number(take(name))


def choose(
    label: str,
    options: Mapping[int, str],
    name: str,
    default: int | None = None,
    *,
    scope: object = 0,
    **details: Any,
) -> int:
    """A select box kept in the URL as `name`, and remembered from page to page.

    Each `scope` has a choice of its own, as each run has its own topics.
    """
    here, key = tab.this(), _key(name, scope)
    is_answered, before = name in here.answered, here.chosen.get(key)
    asked = take_number(name)
    wanted = (asked, st.session_state.get(key), before, default, *options)
    chosen: int = box(label, options, key, wanted, **details)
    if chosen != (before if is_answered else asked or chosen):
        here.asked.clear()  # the rest of the address was about another run or file
    here.chosen[key] = chosen
    show_in_url(name, chosen)
    return chosen


def held(name: str, scope: int, options: Sequence[int], heirs: Iterable[int]) -> int:
    """Like `choose`, but without a box. `heirs` stand in for a choice that has gone."""
    here, key = tab.this(), _key(name, scope)
    wanted = (take_number(name), here.chosen.get(key), *heirs, *options)
    chosen = here.chosen[key] = next(option for option in wanted if option in options)
    show_in_url(name, chosen)
    return int(chosen or 0)


def hold(here: tab.Tab, name: str, scope: int, value: int) -> None:
    here.chosen[_key(name, scope)] = value


def pick(
    label: str, options: Mapping[Any, str], name: str, *, scope: object = 0, **details: Any
) -> Any:
    """A select box that may be left empty, kept in the URL as `name` and nowhere else."""
    here, key = tab.this(), _key(name, scope, "pick")
    if name in here.answered:
        shown = st.session_state.get(key)
        # What is no option is the former label of one that has been renamed.
        wanted = [shown, here.chosen.get(key)] if shown is not None else []
    else:
        asked = take(name)
        wanted = [option for option in options if str(option) == asked]
    chosen = here.chosen[key] = box(label, options, key, wanted, index=None, **details)
    show_in_url(name, chosen)
    return chosen


def box(
    label: str, options: Mapping[Any, str], key: str, wanted: Iterable[Any], **details: Any
) -> Any:
    """A select box that shows the first of `wanted` that is an option.

    The browser is told only of a difference: being told at every rerun would undo a choice that
    is on its way here. It knows an option by its label, so a new label is a difference.
    """
    here = tab.this()
    chosen = next((option for option in wanted if option in options), None)
    is_relabelled = here.delivered.get(key, {}).get(chosen) != options.get(chosen)
    if st.session_state.get(key) != chosen or is_relabelled:
        here.delivered.pop(key, None)
        st.session_state[key] = chosen
    st.selectbox(label, list(options), format_func=options.__getitem__, key=key, **details)
    here.drawn[key] = options
    return chosen


def set_in_url(name: str, value: object) -> None:
    """Ask for a choice as a link would. Its box takes it up when it is next drawn."""
    here = tab.this()
    here.asked.pop(name, None)
    here.asked |= _as_text({name: value})
    here.answered.discard(name)
    show_in_url(name, value)


def show_in_url(name: str, value: object) -> None:
    if value is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != str(value):
        st.query_params[name] = str(value)


def _key(name: str, scope: object, kind: str = "choice") -> str:
    return f"{kind}-{name}-{scope}"


def _number(text: str | None) -> int | None:
    return int(text) if text and text.removeprefix("-").isdecimal() and len(text) < 18 else None


def _as_text(parameters: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in parameters.items() if value is not None}
