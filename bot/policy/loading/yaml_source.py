"""YAML as plain lists, mappings and text, with the line of every value.

Scalars stay text, so YAML never turns `no` into false or `1:30` into 90: the key decides the type.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

import yaml

from bot.policy.loading.faults import Fault, Place, PolicyError
from bot.policy.names import quoted

MAX_BYTES = 1024 * 1024
MAX_VALUES = 200_000
MAX_DEPTH = 12

_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_HINTS = (
    (r"^ *\t", "it is indented with a tab: indent with spaces"),
    ("^```", "a Markdown fence: remove it"),
    (r"(^|[\s,\[])@", 'YAML reserves a bare @: put the user group in quotes, as "@group"'),
    (r"(?i)\bwhen\s*:", "put the whole condition in single quotes, as when: '!has(args.x)'"),
    (r":\s+\*", 'YAML reads a bare * as an alias: put the pattern in quotes, as "*"'),
    (r"[,\[:]\s*#\w", 'YAML reads # as a comment: put the channel in quotes, as "#name"'),
    (r"^[\s-]*\w+:[^\s]", "put a space after the colon"),
    (r":\s.*:\s", "the value holds a colon: put it in quotes"),
)


@dataclass
class Source:
    """A file's values, their lines, and the faults found in it so far."""

    name: str
    text: str
    faults: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rows = _LINE_END.split(self.text)
        self._lines: dict[Place, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def fault(self, place: Place, message: str) -> None:
        self.faults.append(self._at(place, message))

    def warn(self, place: Place, message: str) -> None:
        self.warnings.append(self._at(place, message))

    def row(self, place: Place) -> str:
        """The text of the line that a value stands on."""
        return self._rows[self._line(place) - 1]

    def read(self) -> Any:
        """The one document in the text. A blank value is "", and null is None."""
        self._events = yaml.parse(self.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        document = None
        try:
            for event in self._events:
                value = self._value(event, ()) if isinstance(event, yaml.NodeEvent) else None
                if value and document:
                    self._stop(_line_of(event), "a second document starts here: remove the ---")
                document = value or document
        except yaml.MarkedYAMLError as error:
            marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
            self._unreadable(marks, f"{error.problem}: check the indentation, quotes and brackets")
        except (yaml.YAMLError, UnicodeError):
            odd = (at for at, row in enumerate(self._rows, 1) if not row.expandtabs().isprintable())
            self._stop(next(odd, 1), "a control character: remove it, and save the file as UTF-8")
        return document

    def _value(self, event: yaml.Event, place: Place) -> Any:
        assert isinstance(event, yaml.NodeEvent)
        line, before = _line_of(event), self._count
        self._lines.setdefault(_folded(place), line)
        if len(place) > MAX_DEPTH:
            self._stop(line, f"nested more than {MAX_DEPTH} levels deep: flatten it")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._stop(line, f'no anchor &{event.anchor}: put a pattern in quotes, as "*_x"')
            value, size = self._anchors[event.anchor]
            self._spend(size, line)
            return value
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            # Dropping the tag would drop the negation from `when: ! args.safe`.
            self._stop(line, "YAML reads a leading ! as a tag: put the value in single quotes")
        self._spend(1, line)
        if isinstance(event, yaml.ScalarEvent):
            self._spend(len(event.value) // 100, line)
            null = not event.style and event.value in ("null", "Null", "NULL", "~")
            value = None if null else event.value.strip()
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*place, len(value))))
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        # Each holds a key as it is written and its value, under the key in lower case.
        own: dict[str, tuple[str, Any]] = {}
        merged: dict[str, tuple[str, Any]] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = _line_of(event)
            if not isinstance(event, yaml.ScalarEvent):
                self._unreadable([line], "a key must be a plain word: put the value in quotes")
            key = event.value.strip()
            first = self._lines.setdefault(_folded((*place, key)), line)
            value = self._value(next(self._events), (*place, key))
            if key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        self._stop(line, "<< merges mappings only: point it at one, as <<: *name")
                    merged = {name.casefold(): (name, base[name]) for name in base} | merged
            elif key.casefold() in own:
                message = f"duplicate key {quoted(key)}, also on line {first}: keep one of them"
                self.faults.append(Fault(self.name, line, message))
            else:
                own[key.casefold()] = key, value
        return dict((merged | own).values())

    def _spend(self, values: int, line: int) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            self._stop(line, f"more than {MAX_VALUES:,} values, aliases included: use fewer")

    def _unreadable(self, lines: list[int], otherwise: str) -> NoReturn:
        """Stop with the likeliest slip on these lines, since YAML's own message seldom helps."""
        lines = [min(line, len(self._rows)) for line in lines]
        for line, row in enumerate(self._rows[: lines[0]], 1):
            if re.search(r"^[ -]*\xa0|:\xa0", row):  # YAML stumbles only on a later line
                self._stop(line, "not valid YAML: a non-breaking space: retype the spaces")
        for line in lines:
            for pattern, hint in _HINTS:
                if re.search(pattern, self._rows[line - 1][:500]):
                    self._stop(line, f"not valid YAML: {hint}")
        self._stop(lines[0], f"not valid YAML: {otherwise}")

    def _stop(self, line: int, message: str) -> NoReturn:
        raise PolicyError([*self.faults, Fault(self.name, line, message)]) from None

    def _line(self, place: Place) -> int:
        """The line of a value or, if the file leaves it out, of what should hold it."""
        place = _folded(place)
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    def _at(self, place: Place, message: str) -> Fault:
        names = [part if part.isprintable() else ascii(part) for part in place if type(part) is str]
        if place[:1] == ("rules",) and len(place) > 1 and isinstance(place[1], int):
            names[0] = f"rule {place[1] + 1}"
        label = ".".join(name[:60] for name in names)
        message = f"{label}: {message}" if label else message
        return Fault(self.name, self._line(place), message, place)


def _folded(place: Place) -> Place:
    return tuple(part.casefold() if isinstance(part, str) else part for part in place)


def _line_of(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
