"""Arguments and evidence as parts to draw: fields that share a box, and code in boxes of its own.

Code needs no gutter there, so a wrapped line cannot pass for another argument.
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

# Claude Code, the MCP filesystem server, Claude's text editor tool, and anyone else.
PAIRS = (
    ("old_string", "new_string"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("before", "after"),
)
_FILE_NAMES = ("file_path", "path", "filename", "file")
_LONGEST_PATH = 60  # it is repeated for all that lies under it
_SHORT = 60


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
            texts = [old[name], new[name], masked, after[name][1]]
            if not all(isinstance(text, str) for text in texts):
                texts = [lay_out_field(*each[name]) for each in (before, after)] * 2
            was, now, masked_was, masked_now = texts
            lines = diffs.compare(was, now, masked_was, masked_now, context=0).text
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
    """All are masked together, since one, as in `name: PASSWORD`, can mask the next."""
    masked = redact_value(args, personal, show).items()
    return {name: (show_name(key), value) for name, (key, value) in zip(args, masked, strict=True)}


def code_parts(
    name: str, items: Sequence[Any], personal: bool, show: Collection[str]
) -> list[Part]:
    """A box for each text among the items, and one for all the JSON."""
    texts = [redact(item, personal) for item in items if isinstance(item, str)]
    values = [_json(redact_value(i, personal, show)) for i in items if not isinstance(i, str)]
    parts = [_code(name, text.rstrip(), language_of(text)) for text in texts]
    return parts + [Part(visible("\n".join(values)), name, language="json")] * bool(values)


def touched(parts: Sequence[Part]) -> str:
    """How many files and lines the diffs among some parts touch."""
    found = [(part.diff, part.file) for part in parts if part.diff]
    files = sum(diff.files for diff, _ in found)
    files += len({file for diff, file in found if file and not diff.files})
    added, removed = sum(d.added for d, _ in found), sum(d.removed for d, _ in found)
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
    file = next((masked[n] for n in _FILE_NAMES if isinstance(masked.get(n), str)), file)
    pairs = {new: old for old, new in PAIRS if _is_change(sent, old, new)}
    # A mask can change a name, but keeps the order.
    for value, (name, shown) in zip(sent.values(), masked.items(), strict=True):
        if old := pairs.get(name):
            diff = diffs.compare(sent[old], value, masked[old], shown)
            notes = [f"{count(diff.skipped, 'unchanged line')} left out"] * bool(diff.skipped)
            notes += ["CRLF line ends"] * (has_crlf(sent[old]) and has_crlf(value))
            part = Part(diff.text, visible(f"{path}{old} → {name}"), "", "diff", diff, file)
            yield part._replace(note="; ".join([touched([part]), *notes]))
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
            for index, both in enumerate(zip(sent, masked, strict=True)):
                yield from _value(both[0], both[1], f"{path}[{index}]", name, file)
        return
    yield Part(lay_out_field(path, masked))


def _code(name: str, masked: str, language: str | None) -> Part:
    text = visible(masked)
    part = Part(text.removesuffix("\n"), visible(name), language=language)
    lines = part.text.count("\n") + 1
    notes = [count(lines, "line")] * (lines > 1) + ["a final newline"] * text.endswith("\n")
    if language == "diff":
        part = part._replace(diff=diffs.measure(part.text))
        notes = [touched([part])]
    return part._replace(note=", ".join(notes + ["CRLF line ends"] * has_crlf(masked)))


def _is_change(fields: Mapping[str, Any], old: str, new: str) -> bool:
    before, after = fields.get(old), fields.get(new)
    if not (isinstance(before, str) and isinstance(after, str)) or before == after:
        return False
    # As single words, `before` and `after` are more often the ends of a range, such as dates.
    return old != "before" or any(each.split(maxsplit=1) != [each] for each in (before, after))


def _holds_code(value: Any) -> bool:
    if isinstance(value, dict):
        is_change = any(_is_change(value, *pair) for pair in PAIRS)
        return is_change or any(map(_holds_code, value.values()))
    if isinstance(value, list):
        return any(map(_holds_code, value))
    return isinstance(value, str) and "\n" in value


def _json(value: Any) -> str:
    """Indented where that helps, but never to several times its size."""
    text = json.dumps(value, ensure_ascii=False)
    indented = json.dumps(value, ensure_ascii=False, indent=2)
    return indented if len(text) > _SHORT and len(indented) < 2 * len(text) else text
