"""Masks secrets and personal data, and spells out characters that a reader cannot see."""

from bot.redaction.invisible import has_crlf, visible, without_colours
from bot.redaction.masking import MASK, redact, redact_file, redact_value, suspicious

__all__ = [
    "MASK",
    "has_crlf",
    "redact",
    "redact_file",
    "redact_value",
    "suspicious",
    "visible",
    "without_colours",
]
