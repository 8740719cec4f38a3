"""A request that people rejected or edited, and that a candidate policy would let through."""

import json
from dataclasses import dataclass
from typing import Any

from bot.core.request import Request
from bot.insights.evals import example
from bot.policy.engine import APPROVING, Ruling
from bot.times import minute

_LONGEST = 300  # characters of one line in a report


@dataclass(frozen=True, slots=True)
class Miss:
    request: Request
    ruling: Ruling  # the candidate's

    @property
    def is_new(self) -> bool:
        """Whether the policy of the time held it back."""
        return self.request.effect not in APPROVING

    def as_json(self) -> dict[str, Any]:
        would = {"new": self.is_new, "new_effect": self.ruling.effect, "new_rule": self.ruling.rule}
        return example(self.request) | would

    def lines(self) -> list[str]:
        """Others' text is quoted, so that none of it can pass for a line of the report."""
        request, shown = self.request, example(self.request)
        when = "" if shown["timing"] == "before" else f" {shown['timing'].replace('_', ' ')}"
        lines = [
            f"{request.id}  {minute(request.created_at)}  {request.agent}",
            f"  {_quoted(shown['request']['action'])} {_quoted(shown['request']['args'])}",
            f"  was {request.effect}, and {shown['verdict']}{when}; "
            f"would be {self.ruling.effect} by {_quoted(self.ruling.rule)}",
        ]
        if shown["weight"] > 1:
            lines.append(f"  sampled, so it stands for about {shown['weight']:,.0f}")
        lines += [f"  edited to {_quoted(edit['args'])}" for edit in shown["edits"][-1:]]
        return lines + [f"  reason: {_quoted(reason)}" for reason in shown["reasons"]]


def _quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… (--json has it whole)"
