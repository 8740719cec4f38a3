"""The policy file: reading it, checking it, following its changes and putting it in words."""

from bot.policy.describe import describe_limit, describe_route, describe_rule
from bot.policy.loading.faults import Fault, PolicyError
from bot.policy.loading.file import PolicyFile, check_policy, load_policy
from bot.policy.loading.reader import Report, parse_policy
from bot.policy.loading.schema import policy_schema
from bot.policy.names import normalise_channel, normalise_person

__all__ = [
    "Fault",
    "PolicyError",
    "PolicyFile",
    "Report",
    "check_policy",
    "describe_limit",
    "describe_route",
    "describe_rule",
    "load_policy",
    "normalise_channel",
    "normalise_person",
    "parse_policy",
    "policy_schema",
]
