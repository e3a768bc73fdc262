"""A `TopicModel` that Pith 0.1 pickled names these two classes by this path."""

from pith.engine.training.run import Run, RunInfo

__all__ = ["Run", "RunInfo"]
