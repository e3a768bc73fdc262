"""The Review screen, with its keyboard desk and the check."""
