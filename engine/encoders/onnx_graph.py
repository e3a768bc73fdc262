"""Write a graph in ONNX's file format, which is a handful of protocol buffer messages.

Importing the onnx package takes as long as embedding a thousand texts, in every job. A test holds
this file to that package's checker. The numbers are those of the fields in onnx.proto.
"""

import struct

import numpy as np

CONTRIBUTED = "com.microsoft"  # the domain of ONNX Runtime's own operators

Value = str  # the name of an input, a constant or a node's output
Attribute = float | int | list[int]

_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_FORMAT_VERSION = 8
_OPERATOR_SETS = {"": 17, CONTRIBUTED: 1}


class Graph:
    """Grows node by node. Its one input and one output are float32 with three axes."""

    INPUT: Value = "input"

    def __init__(self) -> None:
        self._fields: list[bytes] = []

    def node(
        self,
        operator: str,
        *inputs: Value | np.ndarray | np.generic,
        domain: str = "",
        **attributes: Attribute,
    ) -> Value:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"value{len(self._fields)}"
        node = _field(1, *names) + _field(2, output) + _field(4, operator) + _field(7, domain)
        node += _field(5, *(_attribute(name, value) for name, value in attributes.items()))
        self._fields.append(_field(1, node))
        return output

    def serialised(self, output: Value) -> bytes:
        tensor = _field(2, _field(1, _field(1, 1) + _field(2, _field(1, b"", b"", b""))))
        ends = _field(11, _field(1, self.INPUT) + tensor) + _field(12, _field(1, output) + tensor)
        graph = b"".join([*self._fields, _field(2, "pith"), ends])
        sets = (_field(1, name) + _field(2, version) for name, version in _OPERATOR_SETS.items())
        return _field(1, _FORMAT_VERSION) + _field(8, *sets) + _field(7, graph)

    def _constant(self, array: np.ndarray | np.generic) -> Value:
        name = f"constant{len(self._fields)}"
        tensor = _field(1, *array.shape) + _field(2, _ELEMENT_TYPES[array.dtype.name])
        self._fields.append(_field(5, tensor + _field(8, name) + _field(9, array.tobytes())))
        return name


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + _field(8, *value) + _field(20, 7)
    if isinstance(value, float):
        return _field(1, name) + _field(2, value) + _field(20, 1)
    return _field(1, name) + _field(3, value) + _field(20, 2)


def _field(number: int, *values: bytes | str | int | float) -> bytes:
    return b"".join(_encoded(number, value) for value in values)


def _encoded(number: int, value: bytes | str | int | float) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
