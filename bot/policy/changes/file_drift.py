"""How the file stands to the policy in force, which Slack may have changed since."""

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
    """Whether this is still the file on top of which Slack has made its changes."""
    return state.version != file.version == state.file_version


def objection(state: InForce | None, file: Document, seen_saved: bool = False) -> str | None:
    """Why a file may not come into force.

    An old file that a server finds at its start was left behind by a deployment. One that it has
    `seen_saved` is somebody's choice.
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
