"""Whether the policy file may come into force, given the changes made in Slack since."""

from dataclasses import dataclass, field

from bot.policy.changes.document import Document, read_document
from bot.policy.changes.edits import compare, labels, missing_from

_MOST_OUTDATED = 50


@dataclass(frozen=True, slots=True)
class InForce:
    """The policy that every replica applies."""

    version: str
    text: str
    file_version: str  # of the last file that was accepted
    file_text: str | None = None  # that file, while it lacks changes from Slack
    outdated: list[str] = field(default_factory=list)  # file versions that Slack has built on

    def after_slack(self, document: Document) -> "InForce":
        file_text = None if document.version == self.file_version else self.file_text or self.text
        outdated = list(dict.fromkeys((*self.outdated, self.file_version)))[-_MOST_OUTDATED:]
        return InForce(document.version, document.text, self.file_version, file_text, outdated)


def after_file(state: InForce | None, file: Document) -> InForce:
    outdated = [each for each in state.outdated if each != file.version] if state else []
    return InForce(file.version, file.text, file.version, None, outdated)


def is_behind(state: InForce, file: Document) -> bool:
    """Whether the file is the last one accepted, and Slack has changed the policy since."""
    return state.version != file.version == state.file_version


def objection(state: InForce | None, file: Document, seen_saved: bool = False) -> str | None:
    """Why a file may not come into force, or None if it may.

    An old copy that a server finds at its start is refused, as left behind by a deployment. With
    `seen_saved`, somebody saved it while the server ran, so going back is their choice.
    """
    if state is None or file.version in (state.version, state.file_version):
        return None
    if state.file_text:
        made = compare(read_document(state.file_text), read_document(state.text))
        if lacking := missing_from(made, file):
            return (
                f"it lacks what was changed in Slack ({labels(lacking)}), so it is not put in "
                "force: `signoff policy pull` writes those changes into it, and "
                "`signoff policy push` discards them"
            )
    if file.version in state.outdated and not seen_saved:
        return (
            "it is an old copy, from before a change in Slack, so it is not put in force: "
            "`signoff policy pull` brings it up to date, and `signoff policy push` goes back to it"
        )
    return None
