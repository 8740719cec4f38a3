"""The labelled samples. Tune the rules to `tuning.jsonl` only, and never read `held_out.jsonl`."""

from pathlib import Path

from tests.bot.redaction.score import SAMPLES, judge, load, score

PAGE = Path(__file__).parents[3] / "docs" / "redaction.md"


def test_each_tuning_sample_is_masked_as_labelled_unless_it_is_a_known_miss():
    surprises = [
        sample
        for sample in load(SAMPLES / "tuning.jsonl")
        if all(is_met for _, is_met in judge(sample)) == sample.get("missed", False)
    ]
    assert surprises == []


def test_the_held_out_figures_are_those_in_the_manual():
    figures = score(SAMPLES / "held_out.jsonl")
    assert figures == {
        "secrets hidden": (225, 232),
        "ordinary samples untouched": (259, 260),
        "samples with their other text untouched": (217, 220),
    }
    for met, total in figures.values():
        assert f"{met / total:.1%} ({met} of {total})" in PAGE.read_text(encoding="utf-8")
