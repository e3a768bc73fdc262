"""The topic models. Importing this package, `result` or `registry` does not load torch."""
