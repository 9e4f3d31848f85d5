"""Safe writing, and guarded reading of HDF5, for every part of the library that touches a file."""

import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .arrays import Array

PathLike = str | os.PathLike[str]
MAX_CELLS = 500_000_000  # 4 GB as float64


def check_size(what: str, shape: tuple[int, ...]) -> None:
    """Refuse an array by the shape that a file claims for it, before any memory is set aside."""
    if math.prod(shape) > MAX_CELLS:
        size = " x ".join(f"{length:,}" for length in shape)
        raise ValueError(f"{what} holds {size} values. The limit is {MAX_CELLS:,}.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a new file to write, which takes the place of `path` only once it is complete."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path.name}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot write {path}: it exists, and is not an ordinary file.")
    draft = path.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    try:
        yield draft
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def open_hdf5(path: PathLike, what: str) -> Iterator[Any]:
    import h5py

    Path(path).open("rb").close()  # a missing file is reported as that, not as a damaged one
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise ValueError(f"{path} is not {what}, or is truncated or damaged ({error}).") from None


def read_array(file: Any, name: str) -> Array:
    dataset = file.get(name)
    if getattr(dataset, "shape", None) is None:
        found = ", ".join(list(file)[:10]) or "nothing"
        raise ValueError(f"{file.filename} has no array named {name}. It holds {found}.")
    check_size(f"{name} in {file.filename}", dataset.shape)
    return dataset[...]
