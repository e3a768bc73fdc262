"""Makes the adapters that Pith ships. See README.md."""
