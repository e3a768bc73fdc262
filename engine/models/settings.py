"""A model's settings as data: the form, `--set` and validation all come from these."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pith.engine.errors import InputError

Value = int | float | str | bool

_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """One thing the user may change about a model."""

    name: str
    label: str
    kind: type
    default: Value
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    help: str = ""
    paper: Value | None = None  # the default under `preset=paper`, where it differs

    def default_for(self, preset: object) -> Value:
        return self.paper if preset == "paper" and self.paper is not None else self.default

    def parse(self, given: object) -> Value:
        """The legal value that `given` stands for; it may be text, as typed after `--set`."""
        text = str(given).strip().lower()
        if self.kind is bool:
            if text not in _SWITCH:
                raise self._refusal(given, "true or false")
            return _SWITCH[text]
        if self.kind is str:
            if text not in self.choices:
                raise self._refusal(given, "one of " + ", ".join(self.choices))
            return text
        return self._parse_number(text)

    def _parse_number(self, text: str) -> int | float:
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        whole = self.kind is int
        legal = f"a {'whole ' if whole else ''}number from {low:g} to {high:.10g}"
        try:
            number = float(text)
        except ValueError:
            raise self._refusal(text, legal) from None
        if not low <= number <= high or (whole and not number.is_integer()):
            raise self._refusal(text, legal)
        return int(number) if whole else number

    def _refusal(self, given: object, legal: str) -> InputError:
        return InputError(f"The setting {self.name} must be {legal}, not '{given}'.")


def resolve(
    model: str, declared: Sequence[Setting], given: Mapping[str, object]
) -> dict[str, Value]:
    """A value for every declared setting: the one given, or the chosen preset's default."""
    known = {setting.name: setting for setting in declared}
    for name in given:
        if name not in known:
            raise InputError(
                f"The model {model} has no setting '{name}'. It has: {', '.join(known)}."
            )
    chosen = {name: known[name].parse(value) for name, value in given.items()}
    preset = chosen.get("preset")
    return {name: chosen.get(name, known[name].default_for(preset)) for name in known}
