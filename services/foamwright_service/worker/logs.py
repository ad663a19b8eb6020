"""Logs on standard error: a JSON object a line, or text on a terminal. `extra` gives fields."""

import json
import logging
import sys
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message", "data"}


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        level, event = record.levelname.lower(), record.getMessage()
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            head = {"time": time, "level": level, "logger": record.name, "event": event}
            return json.dumps(head | fields | ({"traceback": trace} if trace else {}), default=str)
        pairs = "".join(f" {name}={value!r}" for name, value in fields.items())
        return f"{self.formatTime(record, '%X')} {level:7} {event}{pairs}\n{trace}".rstrip()


def configure(level: str | None, style: str | None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style == "json" if style else not sys.stderr.isatty()))
    ours = logging.getLevelNamesMapping()[(level or "info").upper()]
    logging.basicConfig(level=max(ours, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("foamwright_service").setLevel(ours)
    logging.captureWarnings(True)
