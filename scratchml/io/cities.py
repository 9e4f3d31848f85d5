"""`read_cities`: a table of coordinates, or a TSPLIB file."""

import re
from pathlib import Path
from typing import Any

from ..arrays import one_of
from ..errors import OptionError
from ..files import PathLike, naming
from ..names import plain
from ..tsp.cities import Cities, check_count
from .cells import Lines, as_number, read_text
from .sheets import MATRICES, WORKBOOKS, Sheet, TextSheet, open_sheet
from .tsplib import is_tsplib, parse_tsplib

HEADINGS = {
    "longitude": {"longitude", "lon", "lng", "long", "经度"},
    "latitude": {"latitude", "lat", "纬度"},
    "x": {"x"},
    "y": {"y"},
    "name": {"name", "city", "cityname", "place", "town", "城市", "名称"},
}


def read_cities(
    path: PathLike,
    coordinates: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Cities:
    """Read TSPLIB, or a table with columns for longitude and latitude, or for x and y.

    Where no header names them, `coordinates` says what a table's two columns of numbers are:
    "lonlat", "latlon" or "xy". The other options are those of `read_table`.
    """
    if coordinates is not None:
        one_of("coordinates", coordinates, ("lonlat", "latlon", "xy"))
    with naming(path):
        if Path(path).suffix.lower() in WORKBOOKS + MATRICES:
            return _from_sheet(
                open_sheet(Path(path), [], None, header, decimal, sheet), coordinates
            )
        text, encoding = read_text(Path(path), encoding)
        if is_tsplib(text):
            cities = parse_tsplib(text)
        else:
            cities = _from_sheet(TextSheet(Lines.from_text(text), [], header, decimal), coordinates)
        cities.encoding = encoding
        return cities


def _from_sheet(sheet: Sheet, coordinates: str | None) -> Cities:
    check_count(sheet.n_rows)
    headings = [plain(re.sub(r"[(\[（].*|°", "", name)) for name in sheet.names]  # without units
    found: dict[str, Any] = {
        role: [j for j, heading in enumerate(headings) if heading in words]
        for role, words in HEADINGS.items()
    }
    first = sheet.first_row()
    numeric = [j for j, name in enumerate(sheet.names) if name and as_number(first[j]) is not None]

    if found["longitude"] and found["latitude"]:
        kind, columns = "lonlat", found["longitude"] + found["latitude"]
    elif found["x"] and found["y"]:  # in maps' files these can be degrees
        kind, columns = coordinates or "xy", found["x"] + found["y"]
    elif coordinates:
        kind, columns = coordinates, numeric
    else:
        has = (
            f"Its columns are {', '.join(sheet.names[:8])}"
            if sheet.has_header
            else "It has no header"
        )
        problem = f"{has}, so it does not say what its coordinates are."
        raise OptionError(problem, "coordinates", "lonlat", "latlon", "xy")
    if len(columns) != 2:
        raise ValueError(f"It has {len(columns)} columns that could be coordinates, instead of 2.")

    points = sheet.numbers(columns[::-1] if kind == "latlon" else columns)
    text = [j for j, cell in enumerate(first) if cell and as_number(cell) is None]
    name_columns = found["name"] or text
    names = sheet.texts(name_columns[0]) if name_columns else None
    return Cities.from_xy(points, names) if kind == "xy" else Cities.from_lonlat(points, names)
