"""One log for the service and its libraries: readable on a terminal, JSON lines elsewhere."""

import logging
import re
import sys
import threading
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

HIDDEN = "[hidden]"
SHORTEST_SECRET = 8  # a shorter one would be found inside ordinary words

_CONTEXT: list[Processor] = [
    structlog.contextvars.merge_contextvars,
    structlog.processors.add_log_level,
    structlog.processors.TimeStamper(fmt="iso"),
]
# Nothing logs a secret on purpose. These catch what a library's error or a caller's text repeats.
_SECRET_SHAPES = re.compile(
    r"""
      (?: gh[pousr]_ | github_pat_ ) [\w.-]{16,}      # an installation's token holds two dots
    | eyJ [\w-]{8,} \. [\w.-]+                        # a JWT
    | -----BEGIN[ A-Z]*PRIVATE\ KEY----- [^-]* (?: -----END[ A-Z]*----- )?
    | (?P<label> Bearer\ | /app-manifests/ | \b(?:code|token|state|sig|\w*secret|password)= )
      [^\s&/'"]+
    | (?P<user> :// [^\s:/@]* : ) [^\s/]+ (?=@)       # a password in an address
    """,
    re.VERBOSE,
)
_known_secrets: list[str] = []


def hide(*secrets: str) -> None:
    """Keep these out of the log for as long as the process lives, whatever their shape."""
    known = {secret for secret in (*_known_secrets, *secrets) if len(secret) >= SHORTEST_SECRET}
    _known_secrets[:] = sorted(known, key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _known_secrets:
        text = text.replace(secret, HIDDEN)
    return _SECRET_SHAPES.sub(lambda found: (found["label"] or found["user"] or "") + HIDDEN, text)


def current_delivery() -> str | None:
    """The webhook delivery on whose behalf this code runs."""
    return structlog.contextvars.get_contextvars().get("delivery")


def configure_logs(level: int | str = logging.INFO) -> None:
    level = logging.getLevelNamesMapping()[level.upper()] if isinstance(level, str) else level
    # Below warnings, libraries log whole addresses and headers.
    logging.basicConfig(handlers=[_handler()], level=max(level, logging.WARNING), force=True)
    logging.getLogger("truegreen_app").setLevel(level)
    # DBOS gives itself a handler of plain text unless it finds one.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True
    structlog.configure(
        processors=[*_CONTEXT, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    _capture_what_python_prints()


def _handler() -> logging.Handler:
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*_CONTEXT, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                # A plain traceback: one that shows local variables would show secrets.
                structlog.processors.format_exc_info,
                _without_secrets,
                renderer,
            ],
        )
    )
    return handler


def _without_secrets(_logger: object, _method: str, line: EventDict) -> EventDict:
    return {name: _redacted(value) for name, value in line.items()}


def _redacted(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(str(value))


def _capture_what_python_prints() -> None:
    def uncaught(*exc_info: Any) -> None:
        logging.getLogger("python").error("uncaught exception", exc_info=exc_info)

    def uncaught_elsewhere(fault: Any) -> None:
        uncaught(fault.exc_type, fault.exc_value, fault.exc_traceback)

    sys.excepthook = uncaught
    threading.excepthook = sys.unraisablehook = uncaught_elsewhere
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # it would print the line that failed, with nothing hidden
