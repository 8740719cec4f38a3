"""What only the file may change, and Slack may not: who governs the policy, settings and paging."""

from bot.policy.changes.document import Document, Written, names_in, role_in
from bot.policy.changes.edits import compare
from bot.policy.changes.model import Kind
from bot.policy.model import reachable

_OPEN_SETTINGS = ("default_route",)  # a setting that is not listed here belongs to the file


def file_only(document: Document) -> set[tuple[Kind, str]]:
    """The routes and roles that `policy_route` and `admins` lead to, by kind and key."""
    policy, parts = document.policy, document.parts
    routes = reachable(policy.routes, policy.policy_route) if policy.policy_route else ()
    keys = [route.name.casefold() for route in routes]
    names = names_in(parts["setting"]["admins"].written) if "admins" in parts["setting"] else []
    for written in (parts["route"][key].written for key in keys):
        names += names_in(written.get("reviewers")) + names_in(written.get("delegates"))
    owned: set[tuple[Kind, str]] = {("route", key) for key in keys}
    owned.update(("role", role) for name in names if (role := role_in(name)))
    return owned


def overreach(old: Document, new: Document) -> str | None:
    """Why Slack may not turn the old policy into the new one, or None if it may."""
    owned = file_only(old)
    for edit in compare(old, new):
        is_closed = edit.kind == "setting" and edit.part.key not in _OPEN_SETTINGS
        if is_closed or (edit.kind, edit.part.key) in owned:
            return f"Only the policy file can change {edit.label}. Ask whoever runs Signoff."
    if _pages(old) != _pages(new):
        return (
            "Only the policy file can add or remove a route that pages. Ask whoever runs Signoff."
        )
    return None


def going_back(current: Document, earlier: Document) -> Written:
    """An earlier version, with all that belongs to the file left as it is now."""
    now, then = current.draft(), earlier.draft()
    draft = {key: value for key, value in now.items() if key not in _OPEN_SETTINGS}
    draft |= {key: then[key] for key in (*_OPEN_SETTINGS, "rules") if key in then}
    owned, pages = file_only(current), _pages(current)
    kind: Kind
    for kind in ("role", "route"):
        parts = earlier.parts[kind] | {
            key: part
            for key, part in current.parts[kind].items()
            if (kind, key) in owned or (key not in earlier.parts[kind] and part.name in pages)
        }
        draft[f"{kind}s"] = {part.name: part.written for part in parts.values()}
    for name, keys in draft["routes"].items():
        page = {"page": pages[name]} if name in pages else {}
        draft["routes"][name] = {key: keys[key] for key in keys if key != "page"} | page
    return draft


def _pages(document: Document) -> dict[str, str]:
    return {name: route.page for name, route in document.policy.routes.items() if route.page}
