"""The few styles that the theme in .streamlit/config.toml cannot give. Good in light and dark."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import streamlit as st

SIDEBAR_PIXELS = 240
_MARK = (
    '<circle cx="16" cy="16" r="13" fill="none" stroke="#14a394" stroke-width="3.5"/>'
    '<circle cx="16" cy="16" r="5.5" fill="#e76f51"/>'
)
ICON = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">{_MARK}</svg>'
_LOGO = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 96 32">{_MARK}<text x="38" y="24" '
    'font-family="sans-serif" font-size="23" font-weight="700" fill="#14a394">Pith</text></svg>'
)

_CSS = """<style>
[data-testid="stMainBlockContainer"] { padding: 3.6rem 2rem 4rem; max-width: 1400px }
.pith-caption { opacity: .68; font-size: .9rem; margin: 0; overflow-wrap: anywhere }
.pith-heading { font-size: 1.2rem; font-weight: 620; margin: 0; overflow-wrap: anywhere }
.pith-dot { display: inline-block; width: .7em; height: .7em; border-radius: 50%;
  margin-right: .45em }
.pith-chips { display: flex; flex-wrap: wrap; gap: .35rem }
.pith-chip { background: rgba(128, 140, 137, .14); border-radius: 1rem; padding: .12rem .65rem;
  font-size: .92rem }
.pith-quote { margin: 0 0 .55rem; padding: .1rem 0 .1rem .8rem; border-left: 3px solid;
  white-space: pre-wrap; overflow-wrap: anywhere; opacity: 1; color: inherit }
.pith-explained { font-size: 1.1rem; line-height: 2; margin: 0; white-space: pre-wrap;
  overflow-wrap: anywhere; max-height: 22rem; overflow-y: auto }
.pith-explained mark { color: inherit; border-radius: .25rem; padding: .08em .12em }
.pith-part { border-bottom: 2px solid; padding-bottom: .2em }
.pith-reason { margin: 0 0 .5rem; overflow-wrap: anywhere }
.pith-table { border-collapse: collapse; width: 100%; font-size: .92rem }
.pith-table :is(th, td) { border-bottom: 1px solid rgba(128, 140, 137, .25); padding: .35rem .6rem;
  text-align: start; vertical-align: top }
.pith-table td:first-child { overflow-wrap: anywhere; width: 60% }
.pith-split { display: flex; height: .55rem; border-radius: 1rem; overflow: hidden }
.pith-question { font-weight: 620; margin: 0; overflow-wrap: anywhere }
/* Topics that are ready are announced in the empty strip above the page. */
.st-key-ready-notice { position: fixed; top: .45rem; right: 4rem; z-index: 1000000; width: auto;
  max-width: min(38rem, 100vw - 10.5rem); padding: .15rem .6rem; border-radius: .6rem;
  background: rgba(20, 163, 148, .16) }
.st-key-ready-notice .pith-question { white-space: nowrap; overflow: hidden;
  text-overflow: ellipsis }
/* An option's row has a fixed height, with room for two lines. Some lists are wide too. */
[role="option"] > [data-item-hl] { white-space: normal; line-height: 1.12; height: 100% }
[role="option"] > [data-item-hl] { overflow: hidden; align-items: safe center }
[data-rac]:has(> [role="listbox"]:is([aria-label="File"], [aria-label="Wave"],
  [aria-label^="Question"], [aria-label^="Column with"])) {
  min-width: min(44rem, max(100vw - 22rem, 15rem)); max-width: none }
[data-rac] > [role="listbox"]:is([aria-label="File"], [aria-label="Wave"],
  [aria-label^="Question"], [aria-label^="Column with"]) {
  width: 100% }
[data-testid="stSidebarUserContent"] { padding-block: .6rem 1rem }
[data-testid="stSidebarUserContent"] [data-testid="stVerticalBlock"] { gap: .45rem }
[data-testid="stSidebarHeader"] { margin-bottom: 0 }
h1 { padding-block: .4rem .2rem !important }
.st-key-about-question { margin-top: -.6rem }
.st-key-base-question { background: rgba(20, 163, 148, .08) }
/* Plotly's labels are grey, and it fades all that is not selected. */
[class*="st-key-map-"] .annotation-text {
  fill: currentColor !important; fill-opacity: 1 !important }
[class*="st-key-map-"] .textpoint text { fill-opacity: 1 !important }
/* A table's own CSV button would let a cell become a formula; Pith's buttons do not. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none }
/* What is there only to keep a place, or to run a script, takes no room. */
[data-testid="stLayoutWrapper"]:has(> .st-key-notices):not(:has([data-testid="stAlert"])),
[data-testid="stLayoutWrapper"]:has(> :is(.st-key-review-notices, .st-key-revealed-jobs):empty),
[data-testid="stLayoutWrapper"]:has(> .st-key-topics-notices:empty),
[data-testid="stElementContainer"]:has(> [data-testid="stHtml"] > script) { position: absolute }
[class*="st-key-revealed-"] { scroll-margin: 4.5rem 0 1rem }
[class*="st-key-scrolling-"] { overflow-x: auto }
@media (max-width: 640px) { [data-testid="stMainBlockContainer"] { padding-inline: 1rem }
  .st-key-revealed-topic { scroll-margin-bottom: 70vh } }
/* The controls are at the top, so a toast keeps to the foot. */
[data-testid="stToastContainer"] { top: auto; bottom: 0 }
</style>"""

# Tables and charts take their height a moment after they come, so the block is followed briefly.
_REVEAL = """<script>/* {token} */ {{
  const block = document.querySelector(".st-key-{key}");
  const watcher = new ResizeObserver(() => block.scrollIntoView({{ block: "nearest" }}));
  if (block) watcher.observe(block);
  for (const event of ["wheel", "pointerdown", "keydown"])
    addEventListener(event, () => watcher.disconnect(), {{ once: true, capture: true }});
  setTimeout(() => watcher.disconnect(), 3000);
}}</script>"""


def apply() -> None:
    st.logo(_LOGO, size="large", icon_image=ICON)
    st.html(_CSS)


@contextmanager
def revealed(name: str, cause: object, **look: Any) -> Iterator[None]:
    """A block that scrolls into view for each new `cause` but None, as a click's result should."""
    key = f"revealed-{name}"
    with st.container(key=key, **look):
        yield
        if cause is not None:
            script = _REVEAL.format(key=key, token=crc32(repr(cause).encode()))
            st.html(script, unsafe_allow_javascript=True)


@contextmanager
def scrolling(name: str, least_width: int) -> Iterator[None]:
    """A block whose content keeps a width, and scrolls sideways on a narrower screen."""
    key = f"scrolling-{crc32(name.encode())}"
    with st.container(key=key):
        if least_width:
            st.html(f"<style>.st-key-{key} > * {{ min-width: {least_width:d}px }}</style>")
        yield
