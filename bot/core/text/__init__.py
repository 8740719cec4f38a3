"""Turns an agent's text and values into something that is safe and honest to show."""

from bot.core.text.invisible import visible
from bot.core.text.redaction import MASK, redact, redact_value, suspicious
from bot.core.text.showing import show_fields, show_text, show_value

__all__ = [
    "MASK",
    "redact",
    "redact_value",
    "show_fields",
    "show_text",
    "show_value",
    "suspicious",
    "visible",
]
