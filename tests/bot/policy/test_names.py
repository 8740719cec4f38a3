"""People and channels, however they are spelt."""

import pytest

from bot.policy.names import normalise_channel, normalise_person


def test_names_take_one_form():
    people = [" Ana@Example.COM ", "W024BE7LH", "<@U024BE7LH|ana>", "@On-Call"]
    assert [*map(normalise_person, people)] == [
        "ana@example.com",
        "W024BE7LH",
        "U024BE7LH",
        "@on-call",
    ]
    channels = ["#Général", "checkout2024", "G024BE91L", "<#C024BE91L|x>"]
    assert [*map(normalise_channel, channels)] == [
        "#général",
        "#checkout2024",
        "G024BE91L",
        "C024BE91L",
    ]


@pytest.mark.parametrize("normalise", [normalise_person, normalise_channel])
@pytest.mark.parametrize("text", ["", "#", "two words", "<!channel>", "a\u200b", "a@b", "x" * 999])
def test_what_is_no_name_is_refused_with_a_remedy(normalise, text):
    with pytest.raises(ValueError, match="write"):
        normalise(text)
