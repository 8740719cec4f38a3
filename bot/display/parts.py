"""Sorts arguments and evidence into parts to draw: short fields, code and diffs.

Fields share a box. Each piece of code has its own, so that no line can pass for another argument.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.display import diffs
from bot.display.languages import language_of
from bot.display.values import lay_out_field, show_name
from bot.plurals import count
from bot.redaction.invisible import has_crlf, visible
from bot.redaction.masking import redact, redact_value

# The names of an edit's old and new text in Claude Code, the MCP filesystem server, Claude's text
# editor tool, and other tools.
_PAIRS = (
    ("old_string", "new_string"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("before", "after"),
)
_FILE_NAMES = ("file_path", "path", "filename", "file")
_LONGEST_PATH = 60  # it is repeated for all that lies under it
_SHORT = 60
_CRLF = "CRLF line ends"


class Part(NamedTuple):
    text: str
    name: str = ""  # only if it has a box of its own
    note: str = ""
    language: str | None = None
    diff: diffs.Diff | None = None
    file: str = ""  # the one that an argument beside it names

    @property
    def caption(self) -> str:
        return f"{self.name} · {self.note}" if self.note else self.name


def argument_parts(
    args: Mapping[str, Any], personal: bool = True, show: Collection[str] = ()
) -> list[Part]:
    """Every argument is in one part. The fields come first."""
    parts = _fields(args, redact_value(args, personal, show), "", "")
    return sorted(parts, key=lambda part: bool(part.name))


def changes(
    old: Mapping[str, Any], new: Mapping[str, Any], personal: bool, show: Collection[str]
) -> tuple[str, str]:
    """What two versions of the arguments differ in: the old fields, and for code a diff."""
    before, after = _masked(old, personal, show), _masked(new, personal, show)
    fields, found = [], []
    for name in _changed(old, new):
        label, masked = before[name]
        lines = ""
        if name in new and _holds_code(old[name]):
            if isinstance(old[name], str) and isinstance(new[name], str):
                lines = diffs.compare(old[name], new[name], masked, after[name][1], context=0).text
            else:
                was, now = lay_out_field(*before[name]), lay_out_field(*after[name])
                lines = diffs.compare(was, now, was, now, context=0).text
        if lines:
            found.append(f"{visible(label)}:\n{lines}")
        else:
            fields.append(lay_out_field(label, masked))
    return "\n".join(fields), "\n".join(found)


def old_fields(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """The old values of the arguments that changed, whole and with their personal data."""
    before = _masked(old, False, ())
    return "\n".join(lay_out_field(*before[name]) for name in _changed(old, new))


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name in old if name not in new or repr(old[name]) != repr(new[name])]


def _masked(
    args: Mapping[str, Any], personal: bool, show: Collection[str]
) -> dict[str, tuple[str, Any]]:
    """Each argument's label and masked value.

    They are masked together, since one such as `name: PASSWORD` says that another is a secret.
    """
    masked = redact_value(args, personal, show).items()
    return {name: (show_name(key), value) for name, (key, value) in zip(args, masked, strict=True)}


def code_parts(
    name: str, items: Sequence[Any], personal: bool, show: Collection[str]
) -> list[Part]:
    """A box for each text among the items, and one for all the JSON."""
    texts = [redact(item, personal) for item in items if isinstance(item, str)]
    parts = [_code(name, text.rstrip(), language_of(text)) for text in texts]
    if values := [item for item in items if not isinstance(item, str)]:
        text = "\n".join(_json(redact_value(value, personal, show)) for value in values)
        parts.append(Part(visible(text), name, language="json"))
    return parts


def touched(parts: Sequence[Part]) -> str:
    """How many files and lines the diffs among some parts touch."""
    found = [(part.diff, part.file) for part in parts if part.diff]
    files = sum(diff.files for diff, _ in found)
    files += len({file for diff, file in found if file and not diff.files})
    added = sum(diff.added for diff, _ in found)
    removed = sum(diff.removed for diff, _ in found)
    where = f"{count(files, 'file')}, " if files else ""
    return f"{where}{count(added, 'line')} added, {removed:,} removed"


def as_text(parts: Sequence[Part]) -> str:
    """For a file, which has no boxes. There a gutter shows where each text ends."""
    return "\n".join(
        f"{part.caption}:\n  │ " + part.text.replace("\n", "\n  │ ") if part.name else part.text
        for part in parts
    )


def _fields(
    sent: Mapping[str, Any], masked: Mapping[str, Any], path: str, file: str
) -> Iterator[Part]:
    file = next((masked[key] for key in _FILE_NAMES if isinstance(masked.get(key), str)), file)
    pairs = {new: old for old, new in _PAIRS if _is_change(sent, old, new)}
    # A mask can change a name, but keeps the order.
    for value, (name, shown) in zip(sent.values(), masked.items(), strict=True):
        if old := pairs.get(name):
            diff = diffs.compare(sent[old], value, masked[old], shown)
            part = Part(diff.text, visible(f"{path}{old} → {name}"), "", "diff", diff, file)
            notes = [touched([part])]
            if diff.skipped:
                notes.append(f"{count(diff.skipped, 'unchanged line')} left out")
            if has_crlf(sent[old]) and has_crlf(value):
                notes.append(_CRLF)
            yield part._replace(note="; ".join(notes))
        elif name not in pairs.values():
            yield from _value(value, shown, path + show_name(name), name, file)


def _value(sent: Any, masked: Any, path: str, name: str, file: str) -> Iterator[Part]:
    if isinstance(masked, str) and masked.strip() and len(path) <= 2 * _LONGEST_PATH:
        language = language_of(masked, name, file if "\n" in masked else "")
        is_statement = language == "sql" or (language and len(masked) > _SHORT)
        if "\n" in masked or (is_statement and masked == masked.strip()):
            yield _code(path, masked, language)
            return
    if isinstance(masked, dict | list) and len(path) <= _LONGEST_PATH and _holds_code(sent):
        if isinstance(masked, dict):
            yield from _fields(sent, masked, f"{path}.", file)
        else:
            for index, item in enumerate(masked):
                yield from _value(sent[index], item, f"{path}[{index}]", name, file)
        return
    yield Part(lay_out_field(path, masked))


def _code(name: str, masked: str, language: str | None) -> Part:
    text = visible(masked)
    part = Part(text.removesuffix("\n"), visible(name), language=language)
    notes = []
    if language == "diff":
        part = part._replace(diff=diffs.measure(part.text))
        notes.append(touched([part]))
    else:
        if "\n" in part.text:
            notes.append(count(part.text.count("\n") + 1, "line"))
        if text.endswith("\n"):
            notes.append("a final newline")
    if has_crlf(masked):
        notes.append(_CRLF)
    return part._replace(note=", ".join(notes))


def _is_change(fields: Mapping[str, Any], old: str, new: str) -> bool:
    before, after = fields.get(old), fields.get(new)
    if not (isinstance(before, str) and isinstance(after, str)) or before == after:
        return False
    # As single words, `before` and `after` are more often the ends of a range, such as dates.
    return old != "before" or any(each.split(maxsplit=1) != [each] for each in (before, after))


def _holds_code(value: Any) -> bool:
    if isinstance(value, dict):
        is_change = any(_is_change(value, *pair) for pair in _PAIRS)
        return is_change or any(map(_holds_code, value.values()))
    if isinstance(value, list):
        return any(map(_holds_code, value))
    return isinstance(value, str) and "\n" in value


def _json(value: Any) -> str:
    """Indented where that helps, but never to several times its size."""
    text = json.dumps(value, ensure_ascii=False)
    indented = json.dumps(value, ensure_ascii=False, indent=2)
    return indented if len(text) > _SHORT and len(indented) < 2 * len(text) else text
