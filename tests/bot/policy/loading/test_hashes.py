"""Stored requests and totals name these hashes, so no release may change them."""

from bot.policy.loading import parse_policy
from tests.bot.policy.samples import FULL, POLICY


def test_a_policy_keeps_its_version():
    assert parse_policy(POLICY).version == "f79751b8030f"
    assert parse_policy(FULL).version == "7f0eb1e59acb"
