"""A rule's `when`: checked and compiled once, then evaluated on what a request says."""

import logging
import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import accumulate
from math import inf
from typing import TYPE_CHECKING, Any

from agent_client.models import Packet
from bot.policy.dialect import CLOSE, COMPLAINT, HELPERS, MACROS, OPEN, rewrite, words_of

if TYPE_CHECKING:
    from cel import Context

MAX_LENGTH = 10_000
MAX_DEPTH = 20
MAX_OPERATORS = 200

WORST = {"risk_score": 1.0, "confidence": 0.0, "blast_radius": inf}  # for a score that is left out
_OBJECTS = ("args", "context")
_VARIABLES = ("agent", "action", "kind", *_OBJECTS, "risk_score", "confidence", "blast_radius")
_TYPES = ("bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint")
_FUNCTIONS = (
    *("size", "contains", "startsWith", "endsWith", "matches", "lowerAscii", "upperAscii", "trim"),
    *("int", "uint", "double", "string", "bytes", "type", "dyn", "timestamp", "duration"),
    *("getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"),
    *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
)

# The library logs each helper that raises. The ruling says so already, without a request's values.
logging.getLogger("cel").setLevel(logging.CRITICAL)


class ConditionError(ValueError):
    """A condition cannot be compiled or evaluated. The message quotes nothing from a request."""


class Condition:
    """A compiled condition, and the fields of `args` and `context` that it reads."""

    def __init__(self, source: str) -> None:
        import cel  # a quarter of a second that a policy without conditions need not pay

        self._words = _bounded(source)
        source = source.replace("\xa0", " ")  # only to check it: the words are what runs
        try:
            written = cel.compile(source)
        except ValueError as error:
            raise ConditionError(_syntax_fault(str(error), self._words)) from None
        pairs = zip(self._words, self._words[2:], strict=False)
        bound = [name for macro, name in pairs if macro in MACROS]
        _check_names("variable", written.variables(), _VARIABLES, also=(*_TYPES, *bound))
        functions = [name for name in written.functions() if name[0].isalpha()]
        _check_names("function", functions, _FUNCTIONS)
        try:
            self._program = cel.compile(rewrite(iter(self._words)))
        except ValueError:
            raise ConditionError("it chains too many operators: split the rule") from None
        self.variables = set(written.variables()).intersection(_VARIABLES)
        self.reads = frozenset(self._reads())
        self.helpers = HELPERS.keys() & self._program.functions()
        self._try_out()

    def holds(self, facts: "Context") -> bool:
        try:
            result = self._program.execute(facts)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in the library is no Exception
            raise ConditionError(self._cause(error)) from None
        if type(result) is not bool:
            raise ConditionError("its result is not true or false: compare it with something")
        return result

    def _try_out(self) -> None:
        """Find the slips that would deny every request."""
        import cel

        for at, word in enumerate(self._words[:-3]):
            bracket, pattern, after = self._words[at + 1 : at + 4]
            if (word, bracket, after) == ("matches", "(", ")") and pattern[-1] in "\"'":
                try:
                    cel.evaluate(f'"".matches({pattern})')
                except RuntimeError:
                    raise ConditionError(
                        "matches() has no valid RE2 pattern: close its brackets, and use no "
                        "look-around"
                    ) from None
        if not self.reads:  # all else has a known type
            sample = Packet(action="action", risk_score=0.37, confidence=0.59, blast_radius=7)
            try:
                self.holds(Scope([self]).facts("agent", sample))
            except ConditionError as error:
                if isinstance(error.__context__, KeyError | IndexError):
                    return  # a look-up by the real agent or action may succeed
                raise

    def _reads(self) -> Iterable[tuple[str, str | None]]:
        """Such as ("args", "amount"), or ("args", None) where it takes the object as a whole."""
        for at, word in enumerate(self._words):
            if word in _OBJECTS:
                dot, field, after = [*self._words[at + 1 : at + 4], "", "", ""][:3]
                yield word, field if dot == "." and field.isidentifier() and after != "(" else None

    def _cause(self, error: BaseException) -> str:
        # The library's own messages can quote a value, and so a secret.
        if isinstance(error, KeyError):
            key = error.args[0]
            if any(key == word.strip("\"'") for word in self._words):
                return f'the request has no "{key}": send it, or test for it with has()'
            return "it looks up a key that is not there"
        if complaint := COMPLAINT.search(str(error)):
            return f"{complaint[0]}: change the rule, or what the agent sends"
        if isinstance(error, IndexError):
            return "it reads past the end of a list"
        if isinstance(error, ArithmeticError):
            return "a number overflows, or is divided by zero"
        if isinstance(error, Exception):
            fields = sorted(f"{name}.{field}" for name, field in self.reads if field)
            value = " or ".join(fields[:5]) or "a value"
            return f"{value} has the wrong type or form, such as text or null in place of a number"
        return "the CEL library failed on it"


class Scope:
    """What some conditions need. Only that is handed to CEL, however large the request."""

    def __init__(self, conditions: Collection[Condition]) -> None:
        self._variables = {name for condition in conditions for name in condition.variables}
        self._reads = {read for condition in conditions for read in condition.reads}
        self._helpers = {name: HELPERS[name] for each in conditions for name in each.helpers}

    def facts(self, agent: str, packet: Packet) -> "Context":
        import cel

        seen: dict[str, Any] = {
            "agent": agent,
            "action": packet.action,
            "kind": packet.kind,
            "args": {},
            "context": {},
        }
        for name in self._variables & WORST.keys():
            score = getattr(packet, name)
            seen[name] = WORST[name] if score is None else float(score)
        for name, field in self._reads:
            whole = getattr(packet, name)
            if field is None:
                seen[name].update(whole)
            elif field in whole:
                seen[name][field] = whole[field]
        try:
            return cel.Context({name: seen[name] for name in self._variables}, self._helpers)
        except ValueError:
            raise ConditionError("the request holds a number too large, or broken text") from None


def _bounded(source: str) -> list[str]:
    if len(source) > MAX_LENGTH:
        raise ConditionError(f"it is longer than {MAX_LENGTH:,} characters: split the rule")
    words = words_of(source)
    # The library recurses on both of these, and a stack overflow would end the process.
    depth = max(accumulate((word in OPEN) - (word in CLOSE) for word in words), default=0)
    operators = sum(word == "in" or word[0] in ".([+-*/%!=<>?&|" for word in words)
    if depth > MAX_DEPTH or operators > MAX_OPERATORS:
        raise ConditionError(
            f"it has more than {MAX_DEPTH} levels of brackets or {MAX_OPERATORS} operators: "
            "split the rule, or use `in` with a list"
        )
    return words


def _check_names(
    what: str, used: Iterable[str], known: tuple[str, ...], also: tuple[str, ...] = ()
) -> None:
    for name in used:
        if name not in known and name not in also:
            if close := get_close_matches(name.lower(), (*known, "true", "false"), 1, 0.7):
                remedy = f"did you mean {close[0]}?"
            elif what == "variable":
                remedy = f'write args.{name} for an argument, or "{name}" for text'
            else:
                remedy = f"use one of {', '.join(known)}"
            raise ConditionError(f"there is no {what} {name}: {remedy}")


def _syntax_fault(message: str, words: list[str]) -> str:
    habits = {"and": "&&", "or": "||", "not": "!", "=": "==", "&": "&&", "|": "||", "is": "=="}
    habits |= {"“": '"', "”": '"', "\u2018": "'", "\u2019": "'"}
    for word in words:
        if word.lower() in habits:
            return f"CEL has no `{word}`: write `{habits[word.lower()]}`"
        if not word.isascii() and word[-1] not in "\"'":
            return f'{word[:40]!r} must stand in quotes: write a field as args["name"]'
    place = re.search(r"<input>:\d+:(\d+)", message)
    where = f" near character {place[1]}" if place else ""
    return f'it is not valid CEL{where}: write it like args.amount > 500 && agent == "billing"'
