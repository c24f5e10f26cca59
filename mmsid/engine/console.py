"""Keep the terminal to what a user reads; the log file keeps everything."""

import logging
import sys
from functools import partial

from mmengine.logging import MMLogger
from mmengine.logging.logger import MMFormatter

from mmsid.io.atomic import writing

_BOILERPLATE = (
    "\n-----",
    "Config:",
    "Distributed training is not used",
    "Exp name:",
    "Hooks will be executed",
    "paramwise_options",
)


def tidy_console(logger: MMLogger) -> None:
    """Send the log to standard error, which leaves standard output to results."""
    for handler in logger.handlers:
        if type(handler) is logging.StreamHandler:
            handler.stream = sys.stderr
            handler.setFormatter(MMFormatter(color=sys.stderr.isatty(), datefmt="%m/%d %H:%M:%S"))
            handler.addFilter(lambda record: not str(record.msg).startswith(_BOILERPLATE))


def stop_when_unwritable(logger: MMLogger) -> None:
    """Raise on a full disk or a closed pipe. Logging would print a traceback for every line."""
    for handler in logger.handlers:
        handler.handleError = partial(_handle_error, handler)


def _handle_error(handler: logging.Handler, record: logging.LogRecord) -> None:
    if isinstance(error := sys.exception(), OSError):
        with writing(getattr(handler, "baseFilename", "standard error")):
            raise error
    logging.Handler.handleError(handler, record)
