"""The analyst's edits, their replay over a run's predictions, and the .pith file."""
