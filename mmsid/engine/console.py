"""Keep the terminal to what a user reads; the log file keeps everything."""

import logging
import sys

from mmengine.logging import MMLogger
from mmengine.logging.logger import MMFormatter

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
