"""Pith finds the topics in short texts.

Importing this package is cheap: torch and the rest load when `TopicModel` is first used.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pith.engine.errors import InputError
    from pith.estimator import TopicModel

__version__ = "0.3.0.dev0"
__all__ = ["InputError", "TopicModel", "__version__"]

# A wheel holds engine/, storage/ and pages/ inside this package; a checkout holds them beside it.
_package = Path(__file__).resolve().parent
if not (_package / "app.py").exists():
    __path__.append(str(_package.parent))


def __getattr__(name: str) -> Any:
    if name == "TopicModel":
        from pith.estimator import TopicModel

        return TopicModel
    if name == "InputError":
        from pith.engine.errors import InputError

        return InputError
    raise AttributeError(f"module 'pith' has no attribute {name!r}")
