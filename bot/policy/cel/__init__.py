"""The Common Expression Language, as google/cel-spec defines it for JSON values.

The runtimes on PyPI cannot be given Signoff's departures from the standard (docs/conditions.md):
their operators are fixed, and a time loses its nanoseconds on the way to a Python function.
"""

from bot.policy.cel.program import Program
from bot.policy.cel.syntax import on_one_line, tokens_of
from bot.policy.cel.values import CelError, Timestamp

__all__ = ["CelError", "Program", "Timestamp", "on_one_line", "tokens_of"]
