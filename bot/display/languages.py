"""Telling code from prose, and naming its language as Slack does."""

import re

_BY_SUFFIX = {
    **{name: name for name in ("css", "csv", "diff", "go", "html", "java", "json", "sql", "xml")},
    "py": "python",
    "js": "javascript",
    "mjs": "javascript",
    "rb": "ruby",
    "rs": "rust",
    "sh": "shell",
    "ps1": "powershell",
    "yml": "yaml",
    "yaml": "yaml",
    "md": "markdown",
    "patch": "diff",
    "dockerfile": "dockerfile",
}
_BY_NAME = {"command": "shell", "cmd": "shell", "sql": "sql"}
_BY_LOOK = {
    "diff": re.compile(r"^@@ -[\d,]+ \+[\d,]+ @@", re.MULTILINE).search,
    "json": re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:').match,
    # In capitals only: "Update the address" and "select one" are prose.
    "sql": re.compile(
        r"\s*(?:--.*\n\s*+)*+(?:SELECT\s|INSERT INTO|UPDATE \S+\s+SET|DELETE FROM|BEGIN;"
        r"|WITH \w+ AS|TRUNCATE |(?:CREATE|ALTER|DROP) (?:TABLE|INDEX|UNIQUE|VIEW|SCHEMA|DATABASE))"
    ).match,
}
_PROSE = re.compile(r"|(?:[-*•]|\d+\.) \w.*|\w.*[.!?:。]")


def language_of(text: str, name: str = "", file: str = "") -> str | None:
    """`name` is that of the argument that holds the text, and `file` where the text belongs."""
    suffix = re.split(r"[./\\]", file.lower())[-1]
    named = _BY_NAME.get(name.lower()) or _BY_SUFFIX.get(suffix)
    return named or next((each for each, fits in _BY_LOOK.items() if fits(text[:2000])), None)


def suffix_of(language: str | None) -> str:
    return next((suffix for suffix, each in _BY_SUFFIX.items() if each == language), "txt")


def is_code(text: str) -> bool:
    """Whether it has a language, or has lines that are neither sentences nor items of a list."""
    lines = text.strip().splitlines()
    return bool(language_of(text)) or (len(lines) > 1 and not all(map(_PROSE.fullmatch, lines)))
