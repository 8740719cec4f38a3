"""`signoff policy history`, `show`, `diff`, `pull` and `push`. They need the database."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handlers.cli._options import JsonFlag
from handlers.cli._output import inert, print_json
from handlers.cli._running import with_store
from handlers.cli._tables import print_table
from handlers.cli.policy import FILE_HELP, policy_path

if TYPE_CHECKING:
    from bot.policy.changes.document import Document

File = Annotated[Path | None, typer.Argument(help=FILE_HELP)]
Version = Annotated[
    str | None,
    typer.Argument(metavar="[VERSION]", help="Or its start. By default, the one in force."),
]


def history(as_json: JsonFlag = False) -> None:
    """List each policy that has come into force, newest first."""
    from bot.audit import policy_history

    records = with_store(lambda store: policy_history.history(store.database))
    if as_json:
        print_json(records)
    elif records:
        print_table(["Version", "UTC", "From", "By", "Approved by", "Where"], map(_row, records))
    else:
        print(policy_history.NONE_YET)


def show(version: Version = None, as_json: JsonFlag = False) -> None:
    """Print a stored policy, as YAML."""
    from bot.audit.policy_history import stored, version_in_force
    from bot.policy.changes.file_rewriting import plain_lines

    record, text = with_store(lambda it: stored(it.database, version or version_in_force(it)))
    if as_json:
        print_json(record | {"text": text})
    else:
        between_tabs = plain_lines(text).rstrip("\n").split("\t")  # `inert` would spell a tab out
        print("\t".join(map(inert, between_tabs)))


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A version, or a file.")],
    new: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help="The same. By default, the one in force.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say in words how two policies differ."""
    from bot.audit.policy_history import document, version_in_force
    from bot.policy.changes.edits import compare
    from bot.policy.changes.wording import as_diff, in_words

    def find(name: str | None) -> "Document":
        if name and (Path(name).is_file() or Path(name).suffix):
            return _open(Path(name))
        return with_store(lambda it: document(it.database, name or version_in_force(it)))

    before, after = find(old), find(new)
    edits = compare(before, after)
    words = in_words(edits, before, after)
    if as_json:
        versions = {"from": before.version, "to": after.version}
        print_json(versions | {"changes": words, "diff": as_diff(edits, before, after)})
    else:
        _print(words or ["They mean the same."])


def pull(file: File = None, as_json: JsonFlag = False) -> None:
    """Write the changes made in Slack into the policy file. Its comments and order are kept."""
    from bot.ops import policy_sync

    path = policy_path(file)
    document = _open(path)
    words = with_store(lambda store: policy_sync.pull(store, path, document))
    if as_json:
        print_json({"changes": words})
    else:
        _print([*words, f"Wrote that into {path}." if words else f"{path} lacks nothing."])


def push(file: File = None, as_json: JsonFlag = False) -> None:
    """Put the policy file in force, and discard any change from Slack that it lacks."""
    from bot.ops import policy_sync

    path = policy_path(file)
    document = _open(path)
    words = with_store(lambda store: policy_sync.push(store, path, document))
    if as_json:
        print_json({"version": document.version, "changes": words})
    else:
        _print([*words, f"{path} is in force, as version {document.version}."])


def _open(path: Path) -> "Document":
    from bot.policy.changes.document import read_document
    from bot.policy.loading import check_policy

    return read_document(check_policy(path).text)


def _row(record: dict[str, Any]) -> list[str]:
    time, approvers = record["time"][:16].replace("T", " "), ", ".join(record["approved_by"])
    return [record["version"], time, record["source"], record["by"], approvers, record["where"]]


def _print(paragraphs: Iterable[str]) -> None:
    print(inert("\n".join(each.replace("\n", "\n  ") for each in paragraphs)))
