"""Reads both formats of `torch.save` without importing or calling anything that the file names."""

import io
import math
import pickle
import struct
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

from tools.errors import ModelError

LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class StandIn:
    """Takes the place of any class or function, and only remembers what it is given."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> "StandIn":
        made = super().__new__(cls)
        vars(made).update(arguments=arguments, entries={}, state=None)
        return made

    arguments: tuple[Any, ...]
    entries: dict[Any, Any]
    state: Any

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value

    def extend(self, values: Any) -> None:
        self.arguments = (*self.arguments, *values)


@dataclass(eq=False)
class Storage:
    dtype: torch.dtype
    content: bytes | memoryview = field(default=b"", repr=False)


class InertUnpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, encoding="latin1")
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> type:
        return type(name, (StandIn,), {})

    def persistent_load(self, saved: Any) -> Any:
        if saved[0] == "module":
            return saved[1]  # the rest is its source code
        return self.storages.setdefault(saved[2], Storage(STORAGE_TYPES[saved[1].__name__]))


def read_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        (index,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        reader = InertUnpickler(io.BytesIO(archive.read(index)))
        content = reader.load()
        for key, storage in reader.storages.items():
            storage.content = archive.read(f"{index.removesuffix('.pkl')}/{key}")
    return content


def read_legacy(whole: bytes) -> Any:
    """Five pickles, and then each storage as its length and its items."""
    stream = io.BytesIO(whole)
    if InertUnpickler(stream).load() != LEGACY_MAGIC:
        raise ValueError("it does not start as one")
    for _version_and_system in range(2):
        InertUnpickler(stream).load()
    reader = InertUnpickler(stream)
    content, keys = reader.load(), InertUnpickler(stream).load()
    at = stream.tell()
    for storage in (reader.storages[key] for key in keys):
        size = struct.unpack_from("<Q", whole, at)[0] * storage.dtype.itemsize
        storage.content = memoryview(whole)[at + 8 : (at := at + 8 + size)]
    if at > len(whole):
        raise ValueError("it ends early")
    return content


def read_checkpoint(path: Path) -> Any:
    """Objects come back as stand-ins, for `module_tensors`."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    try:
        return read_zip(path) if is_zip else read_legacy(path.read_bytes())
    except Exception as error:  # a damaged pickle can raise anything
        raise ModelError(f"{path}: is not a whole torch.save file: {error}") from error


def to_tensor(saved: StandIn) -> Tensor:
    if isinstance(saved.arguments[0], StandIn):  # a parameter around its tensor
        return to_tensor(saved.arguments[0])
    storage, offset, shape, strides = saved.arguments[:4]
    items = torch.frombuffer(bytearray(storage.content), dtype=storage.dtype)
    if math.prod(shape) > len(items):
        raise ValueError("a tensor is larger than its storage")
    return items.as_strided(shape, strides, offset).float()


def entries_of(mapping: Any) -> dict[str, Any]:
    """An OrderedDict is pickled as its entries, or by Python 2 as a list of pairs."""
    if not isinstance(mapping, StandIn):
        return dict(mapping)
    return {**dict(*mapping.arguments), **mapping.entries}


def module_tensors(module: StandIn, prefix: str = "") -> dict[str, Tensor]:
    """What `state_dict` would give."""
    own = entries_of(module.state["_parameters"]) | entries_of(module.state["_buffers"])
    tensors = {prefix + name: to_tensor(saved) for name, saved in own.items() if saved is not None}
    for name, child in entries_of(module.state["_modules"]).items():
        tensors |= module_tensors(child, f"{prefix}{name}.")
    return tensors
