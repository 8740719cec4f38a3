"""A diff hides no difference, and costs little whatever it is given."""

import difflib
import random

import pytest

from bot.display import diffs
from bot.display.parts import argument_parts

KEY = "AKIA" + "IOSFODNN7QWERTY"


def diff(old, new, **more):
    (part,) = (p for p in argument_parts({"old_string": old, "new_string": new, **more}) if p.diff)
    return part


def rows(old, new):
    return diff(old, new).text.split("\n")[1:]


def test_it_is_the_unified_diff_of_difflib():
    old = [f"line {n}" for n in range(40)]
    new = ["first", *old[:10], *old[11:30], "other", *old[31:]]
    part = diff("\n".join(old), "\n".join(new), file_path="a.py")
    assert part.text.split("\n") == list(difflib.unified_diff(old, new, lineterm=""))[2:]
    assert part.note == "1 file, 2 lines added, 2 removed; 23 unchanged lines left out"


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a", "a  ", ["-a", "+a··"]),
        ("a·", "a ", ["-a⟨U+00B7⟩", "+a·"]),
        ("\ta", "  a", ["-⇥ a", "+  a"]),
        ("\ta", "⇥ a", ["-⇥ a", "+⟨U+21E5⟩ a"]),
        ("a\n", "a\r\n", ["-a", "+a⟨U+000D⟩"]),
        ("a\r\nb\r\n", "a\r\nc\r\n", [" a", "-b", "+c"]),
        ("a\n", "a", ["-a", "+a", "\\ No newline at the end"]),
        ("a", "a\rb\u2028c", ["-a", "+a⟨U+000D⟩b⟨U+2028⟩c"]),
        ("a", f"a{' ' * 20}-b", ["-a", f"+a{'·' * 20}-b"]),
        ("", "a\n", ["+a"]),
        ("a", "", ["-a"]),
    ],
)
def test_white_space_and_line_ends_show(old, new, shown):
    assert rows(old, new) == shown


@pytest.mark.parametrize("before", ["", "•", "•••• "])
def test_a_changed_secret_shows_as_a_change_and_stays_masked(before):
    shown = rows(f"a\n{before}{KEY}A\nb", f"a\n{before}{KEY}B\nb")
    assert [row[0] for row in shown] == [" ", "-", "+", "\\", " "]
    assert KEY not in "".join(shown)
    assert shown[3] == "\\ A masked value changes here"


def test_an_unchanged_secret_is_no_change():
    assert "masked value" not in diff(f"a {KEY}A", f"b {KEY}A").text


def test_any_two_texts_differ_visibly():
    rng = random.Random(1)
    bits = ["a", " ", "\t", "\n", "\r\n", "\r", "•", "••••", "·", f" {KEY}A ", f" {KEY}B "]
    for _ in range(2000):
        old, new = ("".join(rng.choices(bits, k=rng.randrange(7))) for _ in range(2))
        if old != new:
            shown = rows(old, new)
            gone, come = ([row[1:] for row in shown if row[0] == sign] for sign in "-+")
            assert (
                gone != come or any(row[0] == "\\" for row in shown) or shown[0][0] != shown[-1][0]
            )


def test_the_worst_case_is_cut_short_and_still_true(monkeypatch):
    searched = []
    search = difflib.SequenceMatcher.find_longest_match

    def counted(self, alo, ahi, blo, bhi):
        searched.append(ahi - alo)
        return search(self, alo, ahi, blo, bhi)

    monkeypatch.setattr(difflib.SequenceMatcher, "find_longest_match", counted)
    old = [f"{n}" for n in range(6000)]
    new = [each for n in old for each in ("x", n)] + ["x"]
    shown = diffs.compare(*["\n".join(old), "\n".join(new)] * 2).text.split("\n")
    assert sum(searched) <= 300_000
    assert [row[1:] for row in shown if row[0] in " +"] == new


def test_every_other_argument_is_kept_beside_its_edit():
    edits = [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": "c", "all": True}]
    parts = argument_parts({"path": "x.txt", "edits": edits, "dryRun": False})
    assert [part.name or part.text for part in parts] == [
        "path: x.txt",
        'edits[1]: {"oldText": "c", "newText": "c", "all": true}',
        "dryRun: false",
        "edits[0].oldText → newText",
    ]


def test_the_ends_of_a_range_are_no_diff():
    parts = argument_parts({"after": "2027-01-01", "before": "2027-02-01"})
    assert [part.text for part in parts] == ["after: 2027-01-01", "before: 2027-02-01"]
