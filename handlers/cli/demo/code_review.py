"""A coding agent's chore: an edit as Claude Code makes it, with a link and a screenshot."""

from pathlib import Path

from handlers.cli.demo.agent import Agent

_OLD = """\
def shipping(basket):
    if basket.total > FREE_FROM:
        return 0
    return RATES[basket.country]"""


async def shipping_fix(agent: Agent) -> str:
    agent.waits("Waiting for a review of a change to the checkout…")
    request = await agent.client.request_approval(
        "Edit",
        {
            "file_path": "shop/checkout.py",
            "old_string": _OLD,
            "new_string": _OLD.replace(" > ", " >= "),
        },
        question="Ship a basket of exactly $50 for free?",
        evidence="The shop promises free shipping from $50. The screenshot shows the fix.",
        links=[{"url": "https://git.example.com/shop/issues/212", "label": "The bug report"}],
        attachments=[Path(__file__).with_name("basket.png")],
    )
    return f"Changed {request.args['file_path']}."
