"""Dataclasses of plain arrays, kept as one memory-mapped safetensors file. Nothing is ever pickled."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from sightword_engine.arrays import Array, joined_starts, starts_of
from sightword_engine.io.files import replacing

Packed = TypeVar("Packed")
DTYPES = {"I64": "<i8", "F64": "<f8", "I32": "<i4", "F32": "<f4", "U16": "<u2", "F16": "<f2"}
DTYPES |= {"I8": "i1", "U8": "u1", "BOOL": "?"}


@dataclass(frozen=True)
class Blobs:
    """Many byte strings, end to end."""

    starts: Array
    data: Array

    @classmethod
    def of(cls, items: Iterable[str | bytes]) -> "Blobs":
        """Pack byte strings or text."""
        encoded = [item.encode(errors="surrogatepass") if isinstance(item, str) else item for item in items]
        return cls(starts_of([len(item) for item in encoded]), np.frombuffer(b"".join(encoded), "u1"))

    @classmethod
    def joined(cls, pieces: Sequence["Blobs"]) -> "Blobs":
        """One after the other."""
        return cls(joined_starts(piece.starts for piece in pieces), np.concatenate([piece.data for piece in pieces]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def blob(self, position: int) -> bytes:
        """One item."""
        return self.data[self.starts[position] : self.starts[position + 1]].tobytes()

    def text(self, position: int) -> str:
        """One item, as text."""
        return self.blob(position).decode(errors="surrogatepass")

    def texts(self) -> list[str]:
        """Every item, as text."""
        return [self.text(position) for position in range(len(self))]


def save(path: Path, value: Any) -> None:
    """Write a dataclass whose fields are arrays, such dataclasses, or None."""
    names = {np.dtype(dtype): name for name, dtype in DTYPES.items()}
    arrays = sorted(_arrays(value, ""), key=lambda item: -item[1].itemsize)  # keeps each one aligned
    starts = starts_of([array.nbytes for _, array in arrays]).tolist()
    entries = {
        name: {"dtype": names[array.dtype], "shape": array.shape, "data_offsets": starts[number : number + 2]}
        for number, (name, array) in enumerate(arrays)
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with replacing(path) as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for _, array in arrays:
            file.write(np.ascontiguousarray(array).ravel().data)


def load(path: Path, kind: type[Packed]) -> Packed:
    """Map what `save` wrote. A damaged file raises ValueError, KeyError or TypeError."""
    data = np.asarray(np.memmap(path, "u1", "r"))
    size = int.from_bytes(data[:8].tobytes(), "little")
    body = data[8 + size :]
    arrays = {
        name: body[slice(*entry["data_offsets"])].view(DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(data[8 : 8 + size].tobytes()).items()
    }
    value: Packed = _assemble(kind, arrays, "")
    return value


def _arrays(value: Any, prefix: str) -> Iterator[tuple[str, Array]]:
    for field in fields(value):
        part = getattr(value, field.name)
        if is_dataclass(part):
            yield from _arrays(part, f"{prefix}{field.name}.")
        elif part is not None:
            yield prefix + field.name, np.asarray(part)


def _assemble(kind: Any, arrays: dict[str, Array], prefix: str) -> Any:
    if not any(name.startswith(prefix) for name in arrays):
        return None
    return kind(
        **{
            name: _assemble(inner, arrays, f"{prefix}{name}.") if inner else arrays[prefix + name]
            for name, inner in _layout(kind).items()
        }
    )


@cache
def _layout(kind: type) -> dict[str, Any]:
    """For each field, the dataclass that it holds, or None for an array."""
    hints = get_type_hints(kind)
    return {name: next(filter(is_dataclass, (hint, *get_args(hint))), None) for name, hint in hints.items()}
