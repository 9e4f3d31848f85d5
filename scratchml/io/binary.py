"""Workbooks, MATLAB files and NumPy archives. Each one's size is checked before it is unpacked."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..files import check_bytes, check_size, import_extra, unpacking


def read_workbook(path: Path, sheet: str | None) -> list[list[Any]]:
    """The rows of the named sheet, or of the only one that holds a table of numbers."""
    calamine = import_extra("python_calamine", "data", "Reading a workbook")
    with unpacking(path, "an xlsx workbook"), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        starts = [archive.open(n).read(4000) for n in archive.namelist() if "worksheets/" in n]
    check_bytes(size)
    for letters, rows in re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)', b"".join(starts)):
        columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
        check_size("A sheet", (int(rows), columns))

    with (
        unpacking(path, "an xlsx workbook"),
        calamine.CalamineWorkbook.from_path(str(path)) as book,
    ):
        names = book.sheet_names
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in names
            if sheet is None or name.casefold() == sheet.casefold()
        }
    tables = [n for n, rows in sheets.items() if sum(float in map(type, r) for r in rows[:200]) > 1]
    if len(tables) > 1 or not sheets:
        raise ValueError(f"Set sheet= to the one to read. It has {', '.join(map(repr, names))}.")
    rows = sheets[tables[0]] if tables else max(sheets.values(), key=len)
    return [
        [int(c) if type(c) is float and c % 1 == 0 and abs(c) < 1e15 else c for c in row]
        for row in rows
    ]


def read_matrices(path: Path) -> tuple[Array, Array | None, list[str] | None]:
    """X, then Y and X's column names where the file has them."""
    found = _npz(path) if path.suffix.lower() == ".npz" else _mat(path)
    arrays = {
        name: np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        for name, value in found.items()
        if not name.startswith("__") and not isinstance(value, dict)
    }
    by_role = {name.lower(): array for name, array in arrays.items()}
    matrices = [name for name, array in arrays.items() if array.size > 1]
    if "x" in by_role:
        X, Y = arrays.get("X", by_role["x"]), arrays.get("Y", by_role.get("y"))
    elif len(matrices) == 1:
        X, Y = arrays[matrices[0]], None
    else:
        raise ValueError(
            f"It needs X and Y, or one matrix, but holds {', '.join(found) or 'nothing'}."
        )

    X = X[:, None] if X.ndim == 1 else X
    X = X.astype(np.int8) if X.dtype == bool else X
    if X.ndim != 2 or X.size == 0 or X.dtype.kind not in "biuf":
        raise ValueError(f"Its table must be a matrix of real numbers, not {X.dtype} {X.shape}.")
    if Y is not None:
        Y = Y.reshape(-1, 1) if Y.size == len(X) else Y
        if Y.ndim != 2 or len(Y) != len(X) or Y.dtype.kind not in "biufUS":
            raise ValueError(
                f"X is {X.shape} and Y is {Y.dtype} {Y.shape}. Both need a row for each sample."
            )
        Y = Y.astype({"b": np.int8, "S": str}.get(Y.dtype.kind, Y.dtype))
    names = by_role.get("feature_names")
    if names is not None and names.size != X.shape[1]:
        raise ValueError(f"It has {names.size} feature_names for {X.shape[1]} columns.")
    return X, Y, None if names is None else names.astype(str).ravel().tolist()


def _npz(path: Path) -> dict[str, Any]:
    npy, headers = np.lib.format, {}
    with unpacking(path, "a NumPy .npz file"), zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                old = npy.read_magic(member) == (1, 0)
                headers[name] = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
                    member
                )
    for name, (shape, _, dtype) in headers.items():
        check_size(name, shape, dtype.itemsize)
        if dtype.hasobject:
            raise ValueError(f"{name} holds Python objects, which are not safe to load.")
    with unpacking(path, "a NumPy .npz file"), np.load(path) as arrays:
        return dict(arrays)


def _mat(path: Path) -> dict[str, Any]:
    import h5py

    pymatreader = import_extra("pymatreader", "data", "Reading a MATLAB file")
    shapes = {}
    with unpacking(path, "a MATLAB file"):
        if h5py.is_hdf5(path):  # version 7.3
            with h5py.File(path) as file:
                file.visititems(lambda name, item: shapes.update({name: _shape(item)}))
        else:
            from scipy.io import whosmat  # pymatreader's own reader for the older versions

            shapes = {name: shape for name, shape, _ in whosmat(path)}
    for name, shape in shapes.items():
        check_size(name, shape)
    with unpacking(path, "a MATLAB file"):
        found = pymatreader.read_mat(path)
    for name, shape in shapes.items():  # pymatreader drops an axis of length 1
        if name.lower() == "x" and np.ndim(found.get(name)) < 2 and len(shape) == 2:
            found[name] = np.reshape(found[name], shape[::-1] if h5py.is_hdf5(path) else shape)
    return found


def _shape(item: Any) -> tuple[int, ...]:
    if "MATLAB_sparse" in item.attrs:
        return len(item["jc"]) - 1, int(item.attrs["MATLAB_sparse"])
    return getattr(item, "shape", None) or ()
