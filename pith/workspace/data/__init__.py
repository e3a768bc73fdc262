"""The analyst's files, and how each is counted."""
