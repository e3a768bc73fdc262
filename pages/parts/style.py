"""The few styles that the theme in .streamlit/config.toml cannot give. Good in light and dark."""

import streamlit as st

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
[data-testid="stMainBlockContainer"] { padding: 3.2rem 2.5rem 4rem; max-width: 1400px }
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
/* Plotly's labels are grey, and it fades all that is not selected. */
[class*="st-key-bars-"] .textpoint text, [class*="st-key-map-"] .annotation-text {
  fill: currentColor !important; fill-opacity: 1 !important }
[class*="st-key-map-"] .textpoint text { fill-opacity: 1 !important }
[class*="st-key-bars-"] .point path { opacity: 1 !important }
[class*="st-key-bars-"] .nsewdrag { cursor: pointer !important }
/* A table's own CSV button would let a cell become a formula; Pith's buttons do not. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none }
</style>"""


def apply() -> None:
    st.logo(_LOGO, size="large", icon_image=ICON)
    st.html(_CSS)
