"""From a cell to a cleaned text and its words."""
