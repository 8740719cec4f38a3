"""Writes changes into a policy file, and keeps its comments, order and layout.

Only the parts that change go through ruamel.yaml. Given a whole file, it would lay all of it out
anew, lose some comments, and leave a rule's comment behind when the rule moves.
"""

import re
from collections import Counter
from io import StringIO
from textwrap import dedent, indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedBase
from ruamel.yaml.scalarstring import ScalarString

from bot.policy.changes.document import SECTIONS, Document, Written, to_yaml
from bot.policy.changes.edits import rule_origins
from bot.policy.changes.model import Kind, Part
from bot.policy.changes.yaml_lines import Span, comments, outline

_LINE_END = re.compile(r"\r\n?|\n")
_KINDS = {section: kind for kind, section in SECTIONS.items()}


def rewritten(file: Document, target: Document) -> str:
    """The file's text, changed to mean what the target does."""
    text = plain_lines(file.text).removesuffix("\n") + "\n"
    text = _Rewriter(text, file, target).text()
    mark = "\ufeff" if file.text.startswith("\ufeff") else ""
    ends = Counter(_LINE_END.findall(file.text))
    return mark + text.replace("\n", max(ends, key=ends.__getitem__, default="\n"))


def plain_lines(text: str) -> str:
    """Without a byte-order mark, and with Unix's line ends."""
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


class _Rewriter:
    def __init__(self, text: str, file: Document, target: Document) -> None:
        self._lines = [f"{line}\n" for line in text.split("\n")[:-1]]
        self._root, self._file, self._target = outline(text), file, target
        self._old, self._new = file.draft(), target.draft()
        self._stale: set[str] = set()  # anchors that no longer stand for what they did

    def text(self) -> str:
        root, old = self._root, self._old
        new = {key: value for key, value in self._new.items() if value or old.get(key)}
        body = self._top_level(new) if root.is_block else self._part(root, old, new)
        return self._between(0, root.start) + body + self._between(root.end, len(self._lines))

    def _top_level(self, new: Written) -> str:
        """Each top-level key where it stood, and then the keys that are new."""
        body, at = "", self._root.start
        for span in self._root.children:
            key = span.key.lower()
            before = self._old.get(key)
            body += self._between(at, span.start)
            if key in _KINDS and span.is_block:
                body += self._section(span, _KINDS[key])
            elif key in new or not before:
                body += self._part(span, {key: before}, {key: new.get(key, before)})
            else:
                body += self._part(span, {key: before}, None)
            new.pop(key, None)
            at = span.end
        return body + _fresh(new, self._margin(self._root)) if new else body

    def _section(self, section: Span, kind: Kind) -> str:
        before, after = self._file.parts[kind], self._target.parts[kind]
        origins = rule_origins(before, after) if kind == "rule" else before
        successors = {origins[key].key: part for key, part in after.items() if key in origins}
        if [key for key in before if key in successors] != list(successors):
            self._stale |= section.anchors  # an alias must not come before its anchor
        # The comments above a part go with it. Those of one that is deleted stay where they are.
        texts, carried, at = {}, "", section.start + 1
        for part, span in zip(before.values(), section.children, strict=True):
            successor = successors.get(part.key)
            carried += self._between(at, span.start)
            carried += self._part(span, _alone(kind, part), successor and _alone(kind, successor))
            if successor:
                texts[successor.key], carried = carried, ""
            at = span.end
        margin = self._margin(section.children[0]) if section.children else "  "
        parts = (texts.get(key) or _fresh(_alone(kind, after[key]), margin) for key in after)
        return self._lines[section.start] + "".join(parts) + carried

    def _part(self, span: Span, old: Any, new: Any) -> str:
        """The lines of one part. With None for `new`, only its comments are left."""
        text, margin = self._between(span.start, span.end), self._margin(span)
        if old == new and self._stale.isdisjoint(span.aliases):
            return text
        self._stale |= span.anchors
        if new is None:
            edited = ""
        elif span.aliases:
            edited = _fresh(new, margin)
        else:
            edited = indent(_round_trip(dedent(text), old, new), margin)
        lost = Counter(comments(text)) - Counter(comments(edited))
        return "".join(f"{margin}{comment}\n" for comment in lost.elements()) + edited

    def _between(self, start: int, end: int) -> str:
        return "".join(self._lines[start:end])

    def _margin(self, span: Span) -> str:
        line = self._lines[span.start]
        return line[: len(line) - len(line.lstrip(" "))]


def _alone(kind: Kind, part: Part) -> Any:
    """A section that holds only this part."""
    return [part.written] if kind == "rule" else {part.name: part.written}


def _fresh(value: Any, margin: str) -> str:
    return indent(to_yaml(value), margin)


def _round_trip(text: str, old: Any, new: Any) -> str:
    yaml, stream = YAML(), StringIO()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    as_dumped = indent(text, "  ") if isinstance(old, list) else text  # comments keep their column
    yaml.dump(_patched(yaml.load(as_dumped), old, new), stream)
    return dedent(stream.getvalue())


def _patched(node: Any, old: Any, new: Any) -> Any:
    """Change `node`, which is `old` as ruamel.yaml read it, into `new`, keeping its style."""
    if old == new:
        return node
    if isinstance(node, dict) and isinstance(old, dict) and isinstance(new, dict):
        spelt = {str(key).casefold(): key for key in node}
        for key in old.keys() - new.keys():
            node.pop(spelt.get(key.casefold()), None)
        for key, value in new.items():
            if old.get(key) != value:
                name = spelt.get(key.casefold(), key)
                node[name] = _patched(node.get(name), old.get(key), value)
        return node
    if isinstance(node, list) and isinstance(new, list):
        if len(node) == len(new):
            for at, value in enumerate(new):
                node[at] = _patched(node[at], old[at], value)
            return node
    elif isinstance(node, dict) and isinstance(old, list) and len(new) == 1:  # a lone limit
        return _patched(node, old[0], new[0])
    elif isinstance(node, ScalarString) and isinstance(new, str):
        return type(node)(new)  # in the same quotes
    fresh = YAML().load(to_yaml({"value": new}))["value"]
    was_on_one_line = isinstance(node, CommentedBase) and node.fa.flow_style()
    if was_on_one_line and isinstance(fresh, CommentedBase):
        fresh.fa.set_flow_style()
    return fresh
