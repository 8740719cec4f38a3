"""Turns an agent's text and values into something that is safe and honest to show."""

from bot.redaction.invisible import has_crlf, visible, without_colours
from bot.redaction.masking import MASK, redact, redact_file, redact_value, suspicious
from bot.redaction.showing import show_fields, show_text, show_value

__all__ = [
    "MASK",
    "has_crlf",
    "redact",
    "redact_file",
    "redact_value",
    "show_fields",
    "show_text",
    "show_value",
    "suspicious",
    "visible",
    "without_colours",
]
