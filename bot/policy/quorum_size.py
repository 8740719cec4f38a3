"""How many approvals a route's quorum needs."""

from bot.policy.model import Quorum

BY_SIZE = ("all", "majority")  # these depend on how many reviewers there are


def approvals_needed(quorum: Quorum, reviewers: int) -> int:
    if isinstance(quorum, int):
        return quorum
    return {"any": 1, "all": reviewers, "majority": reviewers // 2 + 1}[quorum]
