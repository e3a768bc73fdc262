"""What runs and learnings of Pith 0.1 and 0.2 need to code a new file. Nothing here trains."""
