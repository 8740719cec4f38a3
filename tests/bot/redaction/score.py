"""Scores the masks on labelled samples: `python -m tests.bot.redaction.score FILE...`.

It prints totals only, so that running it on the held-out samples teaches nothing about them.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from bot.redaction import redact_value

SAMPLES = Path(__file__).parent / "samples"


def load(path):
    """A marker splits made-up tokens, so that secret scanners leave the samples alone."""
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [json.loads(re.sub(r"‹›|\\u2039\\u203a", "", line)) for line in lines if line]


def flat(value):
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    return "\0".join(map(flat, value)) if isinstance(value, list) else str(value)


def is_hidden(secret, text, shown):
    """No six characters of it in a row can be read, beyond a long token's prefix and end."""
    if len(secret) >= 24:
        secret = secret[len(re.match(r"(?:[A-Za-z\d]{1,10}[_.-]){0,3}", secret[:-16])[0]) : -4]
    rest, width = text.replace(secret, "\0"), min(6, len(secret))
    pieces = (secret[at : at + width] for at in range(len(secret) - width + 1))
    return all(shown.count(piece) <= rest.count(piece) for piece in pieces)


def judge(sample):
    """Yields (measure, whether it is met)."""
    text = flat(sample["value"])
    shown = flat(redact_value(sample["value"], personal=False))
    if not (secrets := sorted(sample["secrets"], key=len, reverse=True)):
        yield "ordinary samples untouched", shown == text
        return
    for secret in secrets:
        yield "secrets hidden", is_hidden(secret, text, shown)
    others = re.split("|".join(map(re.escape, secrets)), text)
    kept = re.fullmatch(".+?".join(map(re.escape, others)), shown, re.DOTALL)
    yield "samples with their other text untouched", bool(kept)


def score(*paths):
    """{measure: (met, out of)}"""
    counts = Counter(result for path in paths for sample in load(path) for result in judge(sample))
    return {
        name: (counts[name, True], counts[name, True] + counts[name, False]) for name, _ in counts
    }


if __name__ == "__main__":
    for name, (met, total) in score(*sys.argv[1:]).items():
        print(f"{name}: {met} of {total}, {met / total:.1%}")
