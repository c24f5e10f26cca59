"""Write predictions as they come, to CSV or JSON Lines, and go on with a file after a kill."""

import csv
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mmsid.errors import InputError, require
from mmsid.io import predictions
from mmsid.io.atomic import writing
from mmsid.io.locks import only_writer
from mmsid.io.predictions import csv_line

COLUMNS = (
    *predictions.COLUMNS,
    *("container", "width", "height", "jpeg_quality", "crops"),
    *("faces", "frame", "box", "adaptation", "heatmap"),
)
SUFFIXES = (".csv", ".jsonl")
_PATHS = ("path", "video", "heatmap")


class RowWriter:
    """Writes and flushes a whole row at a time."""

    def __init__(self, file: BinaryIO, format: str) -> None:
        self.file, self.format, self.columns = file, format, list(COLUMNS)

    def start(self) -> None:
        if self.format == "csv":
            self._put(csv_line(self.columns))

    def write(self, row: Mapping[str, Any]) -> None:
        if self.format == "csv":
            self._put(csv_line([_cell(name, row.get(name)) for name in self.columns]))
        else:
            self._put(json.dumps(row).encode() + b"\n")

    def earlier_rows(self, model: str) -> Iterator[dict[str, Any]]:
        """Yield the file's whole rows, and then cut off one that a kill left unfinished.

        Raises:
            InputError: The file is not of ``model``'s making. It is left as it was.
        """
        foreign = f"{self.file.name} cannot be resumed:"
        self.file.seek(0)
        end = 0
        try:
            for row in self._csv_rows() if self.format == "csv" else self._json_rows():
                end = self.file.tell()
                if row is not None:
                    require(
                        row["model"].rpartition("@")[2] == model.rpartition("@")[2],
                        f"{foreign} it has rows of {row['model']}, and this run is {model}.",
                    )
                    yield {"path": str(row["path"]), "verdict": row["verdict"] or None}
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
            raise InputError(f"{foreign} it is not as `mmsid detect` wrote it.") from error
        self.file.truncate(end)
        if end == 0:
            self.start()

    def _json_rows(self) -> Iterator[dict[str, Any]]:
        for line in self.file:
            if line.endswith(b"\n") or not b'{"path": '.startswith(line[:9]):
                yield json.loads(line if line.endswith(b"\n") else b"")

    def _csv_rows(self) -> Iterator[dict[str, Any] | None]:
        """None stands for the header, whose columns the further rows then take."""
        header = self.file.readline()
        if header != csv_line(COLUMNS) and csv_line(COLUMNS).startswith(header):
            return
        self.columns = next(csv.reader([header.decode("utf-8-sig")]))
        if not header.endswith(b"\n") or not {"path", "model", "container"} <= set(self.columns):
            raise ValueError
        yield None
        record = b""
        for line in self.file:
            record += line
            if record.endswith(b"\n") and record.count(b'"') % 2 == 0:  # A name may hold a newline.
                cells = next(csv.reader([record.decode(errors="surrogateescape")]))
                record = b""
                yield dict(zip(self.columns, cells, strict=True))
        if record.count(b"\r\n") > 1:  # An open quote has swallowed whole rows.
            raise ValueError

    def _put(self, content: bytes) -> None:
        with writing(getattr(self.file, "name", "the rows")):
            self.file.write(content)
            self.file.flush()


@contextmanager
def open_rows(path: Path) -> Iterator[RowWriter]:
    """Open a file for adding rows, as its only writer. What it holds stays."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "a+b")  # noqa: SIM115
    try:
        with only_writer(path):
            yield RowWriter(file, path.suffix.lower().removeprefix("."))
    finally:
        with writing(path):  # Closing tries the rest of a failed row again.
            file.close()


def _cell(column: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return predictions.inert(value, prefix="./" if column in _PATHS else "'")
