"""Short ways to write Block Kit, and to read a refusal."""

from base64 import b64decode

import pytest
from slack_sdk.errors import SlackApiError

PNG = b64decode(  # one grey pixel
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)


def plain(text):
    return {"type": "plain_text", "text": text}


def mrkdwn(text, **options):
    return {"type": "mrkdwn", "text": text, **options}


def section(text, **options):
    return {"type": "section", "text": mrkdwn(text, **options)}


def button(label, action_id="go", **options):
    return {"type": "button", "text": plain(label), "action_id": action_id, **options}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def rich(*elements, kind="rich_text_section"):
    return {"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}


def image(file_id):
    return {"type": "image", "slack_file": {"id": file_id}, "alt_text": "A screenshot"}


def options(*texts):
    return [{"text": plain(text), "value": text.lower()} for text in texts]


def field(label, kind="plain_text_input", optional=False, **element):
    return {
        "type": "input",
        "block_id": label.lower(),
        "label": plain(label),
        "optional": optional,
        "element": {"type": kind, "action_id": "it", **element},
    }


def modal(*blocks, title="Form", **settings):
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain(title),
        "submit": plain("Send"),
        "blocks": list(blocks),
        **settings,
    }


EVERY_INPUT = [
    field("Reason", multiline=True, max_length=20),
    field("Amount", "number_input", is_decimal_allowed=False, initial_value="850", min_value="1"),
    field("Size", "static_select", options=options("Small", "Large")),
    field("Tags", "multi_static_select", options=options("Red", "Blue"), optional=True),
    field(
        "Speed", "radio_buttons", options=options("Now", "Later"), initial_option=options("Now")[0]
    ),
    field("Tell", "checkboxes", options=options("Buyer", "Seller"), optional=True),
    field("Day", "datepicker", optional=True),
    field("Who", "users_select", optional=True),
]


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response


async def error(call):
    return (await refusal(call))["error"]
