"""The use cases, joining the engine to storage."""
