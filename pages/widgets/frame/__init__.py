"""The parts of Topics: the tree, one topic in detail, and the edits that need a form."""
