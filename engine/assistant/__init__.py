"""The analyst's own language model as a teacher. It runs when asked to, and never at coding."""
