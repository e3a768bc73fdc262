"""What is read off a coding: tables, comparisons, drivers, words and quotes."""
