"""Runs, their codebooks, and what those make of a file."""
