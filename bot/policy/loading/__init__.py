"""The policy file: reading it, checking it and following its changes."""

from bot.policy.loading.faults import Fault, PolicyError
from bot.policy.loading.file import PolicyFile, check_policy, load_policy
from bot.policy.loading.reader import Report, parse_policy
from bot.policy.loading.schema import policy_schema

__all__ = [
    "Fault",
    "PolicyError",
    "PolicyFile",
    "Report",
    "check_policy",
    "load_policy",
    "parse_policy",
    "policy_schema",
]
