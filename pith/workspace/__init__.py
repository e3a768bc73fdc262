"""The use cases on stored things, which join the engine to storage."""
