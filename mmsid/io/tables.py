"""Read a CSV table as people and spreadsheets save it."""

import csv
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from mmsid.errors import InputError, require

PATH_HEADINGS = ("path", "img_path", "image_path", "file_path", "filename", "file_name", "file")

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str],
    errors: str = "strict",
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its trimmed cells, by column.

    The header is the first line that holds the required columns, under any common separator
    and in any letter case. Titles above it, empty rows and repeats of it are passed over.

    Args:
        path: A UTF-8 file.
        columns: For each column wanted, its headings, the preferred one first.
        required: The columns that the table must have. Of ``'a or b'``, either will do.
        errors: What becomes of bytes that are not UTF-8, as for :func:`open`.
    """
    try:
        with path.open(encoding="utf-8-sig", errors=errors, newline="") as file:
            above, separator, header = _find_header(path, file, columns, required)
            places = _places(header, columns)
            for place in places.values():
                name = header[place]
                require(header.count(name) == 1, f"{path} has two columns named '{name}'.")
            for line, row in _rows(path, file, separator, above, len(header)):
                cells = list(map(str.strip, row))
                if len(cells) < len(header):
                    cells += [""] * (len(header) - len(cells))
                if not any(cells) or (cells[0].lower() == header[0] and _headings(row) == header):
                    continue
                if len(cells) > len(header) and any(cells[len(header) :]):
                    raise InputError(
                        f"{path}, line {line}: more cells than the header has. "
                        f"Put quotes around a value that holds {separator!r}."
                    )
                yield line, {name: cells[place] for name, place in places.items()}
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error


def bad_value(path: Path, line: int, error: ValueError) -> InputError:
    """The error for a row, on one line: a cell may hold a line break or an escape code."""
    return InputError(f"{path}, line {line}: {repr(str(error))[1:-1]}.")


def _find_header(
    path: Path, file: TextIO, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(file, _MOST_LINES_ABOVE_HEADER), 1):
        if "\0" in line:  # UTF-16, which would decode and match nothing.
            raise UnicodeError
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            found = _places(_headings(cells), columns)
            if all(found.keys() & either.split(" or ") for either in required):
                return number, separator, _headings(cells)
    wanted = " and ".join(f"({name})" if " or " in name else name for name in required)
    raise InputError(f"{path} has no header row with the columns {wanted}.")


def _rows(
    path: Path, file: TextIO, separator: str, above: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Parse strictly: a quote left open would otherwise swallow the rest of the file."""
    line, text, full = above + 1, "", None

    def texts() -> Iterator[str]:
        nonlocal text
        for text in file:
            if "\0" in text:
                raise InputError(f"{path}, line {line}: zero bytes, so the file is damaged.")
            yield text

    rows = csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if len(row) >= width:
                full = full is not False
            elif any(map(str.strip, row)):  # Some people leave out the empty cells of every row.
                require(
                    not full or text.endswith(("\n", "\r")),
                    f"{path}, line {line}: the file ends inside this row, so it seems cut short. "
                    "If the row is whole, end it with a line break.",
                )
                full = False
            yield line, row
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes there.") from error


def _headings(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _places(header: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    found = {name: [h for h in headings if h in header] for name, headings in columns.items()}
    return {name: header.index(headings[0]) for name, headings in found.items() if headings}
