"""One file per screen. No SQL, no torch."""
