"""What topics are about: their words, names, examples, themes and maps."""
