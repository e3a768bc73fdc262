"""Stands in for UMAP while it compiles, which outlasts most tests, but leaves them the cores."""

import threading

threading.Event().wait()
