"""From a column of texts to a run. Only `fitting` loads torch."""
