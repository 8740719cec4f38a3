"""Which lines of a YAML text each value takes, and the comments between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml


@dataclass(slots=True)
class Span:
    """An entry of a mapping, from its key on, or an item of a list, from its dash on."""

    start: int
    end: int  # the line after its last
    key: str = ""
    children: list["Span"] = field(default_factory=list)
    is_block: bool = False  # each child has lines of its own; so has a value that is left blank
    anchors: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)


def outline(text: str) -> Span:
    events = _events(text)
    first = next(event for event in events if isinstance(event, yaml.NodeEvent))
    return _span(first, events, text.split("\n"))


def comments(text: str) -> list[str]:
    """Every comment. An alias needs no anchor here, so the text may be part of a file."""
    bare = list(text)
    for event in _events(text):
        if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark:
            for at in range(event.start_mark.index, event.end_mark.index):
                bare[at] = "\n" if bare[at] == "\n" else "x"
    return [each.rstrip() for each in re.findall("#.*", "".join(bare))]


def _events(text: str) -> Iterator[yaml.Event]:
    events: Iterator[yaml.Event] = yaml.parse(text, yaml.SafeLoader)
    return events


def _span(event: yaml.Event, events: Iterator[yaml.Event], lines: list[str]) -> Span:
    assert isinstance(event, yaml.NodeEvent)
    assert event.start_mark
    span = Span(event.start_mark.line, _end(event))
    if event.anchor:
        (span.aliases if isinstance(event, yaml.AliasEvent) else span.anchors).add(event.anchor)
    if not isinstance(event, yaml.CollectionStartEvent):
        span.is_block = isinstance(event, yaml.ScalarEvent) and not (event.value or event.style)
        return span
    span.is_block = not event.flow_style
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        if isinstance(event, yaml.MappingStartEvent):
            assert isinstance(inner, yaml.ScalarEvent)
            assert inner.start_mark
            child = _span(next(events), events, lines)
            child.start, child.key = inner.start_mark.line, inner.value.strip()
        else:
            child = _span(inner, events, lines)
            while span.is_block and child.start and lines[child.start].lstrip()[:1] != "-":
                child.start -= 1
        span.children.append(child)
        span.anchors |= child.anchors
        span.aliases |= child.aliases
    span.end = span.children[-1].end if span.is_block else _end(inner)
    return span


def _end(event: yaml.Event) -> int:
    assert event.end_mark
    return int(event.end_mark.line + (event.end_mark.column > 0))
