"""Errors that the user can put right. Commands print them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, folder or setting cannot be used; the message says which and why."""


class ImageError(InputError):
    """One image cannot be scored."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message


class DownloadError(InputError):
    """A backbone that a model borrows cannot be fetched."""


def require(condition: object, message: str) -> None:
    """Raise :class:`InputError` with ``message`` unless ``condition`` holds."""
    if not condition:
        raise InputError(message)


@contextmanager
def blame(advice: str) -> Iterator[None]:
    """Turn what a library raises on a bad setting into an :class:`InputError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
        raise InputError(f"{advice}: {cause or type(error).__name__}") from error


def some(names: list[str], most: int = 5) -> str:
    """Join the first few names for a message, and count the rest."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
