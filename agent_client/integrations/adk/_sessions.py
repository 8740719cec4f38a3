"""What an ADK session's events say about the calls that wait for Signoff."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from google.adk.events import Event
from google.genai.types import Content

from agent_client._open_questions import HistoryEntry

CONFIRMATION = "adk_request_confirmation"


@dataclass(frozen=True)
class Pause:
    request_id: str
    confirmation_id: str | None
    call_id: str
    invocation_id: str


def pauses(events: Iterable[Event]) -> list[Pause]:
    found = []
    for event in events:
        for call in event.get_function_calls():
            if call.name != CONFIRMATION or not call.args:
                continue
            payload = call.args.get("toolConfirmation", {}).get("payload")
            if isinstance(payload, dict) and "signoff_request" in payload:
                call_id = call.args["originalFunctionCall"]["id"]
                found.append(
                    Pause(payload["signoff_request"], call.id, call_id, event.invocation_id)
                )
    return found


def open_pauses(events: list[Event]) -> list[Pause]:
    """The pauses since the user's latest message whose calls have no result yet."""
    events = turn(events)
    is_waiting = {
        reply.id: reply.id in event.actions.requested_tool_confirmations
        for event in events
        for reply in event.get_function_responses()
    }
    return [pause for pause in pauses(events) if is_waiting.get(pause.call_id, True)]


def turn(events: list[Event]) -> list[Event]:
    """The events from the user's latest message on."""
    for index in reversed(range(len(events))):
        event = events[index]
        if event.author == "user" and event.content and not event.get_function_responses():
            return events[index:]
    return events


def history(events: list[Event], tool: str) -> Iterator[HistoryEntry]:
    for event in reversed(turn(events)):
        for reply in event.get_function_responses():
            error = (reply.response or {}).get("error")
            if reply.name == tool and isinstance(error, str):
                yield HistoryEntry("tool", error)
        if event.author != "user" and event.content:
            texts = (part.text for part in event.content.parts or () if not part.thought)
            yield HistoryEntry("model", "\n".join(filter(None, texts)))


def latest_prompt(events: list[Event]) -> str:
    return next((text_of(e.content) for e in turn(events)[:1] if e.author == "user"), "")


def text_of(content: Content | None) -> str:
    return "\n".join(part.text for part in (content and content.parts) or () if part.text)
