"""The server's log, as text for a person or as JSON lines for a collector.

Exceptions and libraries quote the input that upset them, which may be a request's content or a
key. So the log says what failed and where, and leaves their words out.
"""

import errno
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO, cast

import structlog
from aiohttp.http import HttpProcessingError
from structlog.typing import EventDict, Processor


def configure(level: str, format: str) -> None:
    render: Processor = structlog.processors.JSONRenderer()
    if format != "json":
        render = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback
        )
    steps: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.ExceptionRenderer(lambda info: "".join(_trace(info[1], set()))),
    ]
    stream = cast(TextIO, _Lossy(sys.stderr))
    structlog.configure(
        processors=[*steps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(stream),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(stream)
    handler.addFilter(_is_our_fault)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            use_get_message=False,
            pass_foreign_args=True,
            foreign_pre_chain=[_without_values, *steps],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: structlog.get_logger().critical("Stopped", exc_info=error)


class _Lossy:
    """A log on a full disk or a closed pipe loses lines, and must not fail the work it tells of."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A caller who sends broken HTTP is told so, and should not be able to fill the log."""
    error = record.exc_info and record.exc_info[1]
    return not (record.name == "aiohttp.server" and isinstance(error, HttpProcessingError))


def _without_values(_: Any, __: str, entry: EventDict) -> EventDict:
    """Keep a library's message only where it is a template, whose values can be left out."""
    record: logging.LogRecord = entry["_record"]
    if not entry.pop("positional_args", None):
        entry["event"] = "A library reports a fault"
    entry["logger"], entry["at"] = record.name, f"{record.filename}:{record.lineno}"
    return entry


def _trace(error: BaseException, seen: set[int]) -> Iterator[str]:
    """The frames and class of an exception, after those of the ones that led to it."""
    seen.add(id(error))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for earlier in (cause, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if earlier is not None and id(earlier) not in seen:
            yield from _trace(earlier, seen)
            yield "\nwhich led to:\n"
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and (code := errno.errorcode.get(error.errno or 0)):
        yield f" ({code})"
