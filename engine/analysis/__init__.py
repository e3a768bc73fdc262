"""What is computed from codes: topic words, metrics, maps, trends, comparisons and edits."""
