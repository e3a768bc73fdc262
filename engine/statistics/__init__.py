"""Shares, and whether they really differ between groups or over time."""
