"""Stand-ins for a language model, so that the examples run without a model's key.

Each makes one tool call and then repeats what the tool answered.
"""

from collections.abc import AsyncGenerator
from typing import Any
from uuid import uuid4


def adk(tool: str, **args: Any) -> Any:
    from google.adk.models import BaseLlm
    from google.adk.models.llm_response import LlmResponse
    from google.genai.types import Content, GenerateContentResponseUsageMetadata, Part

    class Model(BaseLlm):
        async def generate_content_async(
            self, llm_request: Any, stream: bool = False
        ) -> AsyncGenerator[LlmResponse, None]:
            if result := llm_request.contents[-1].parts[0].function_response:
                part = Part(text=str(result.response))
            else:
                part = Part.from_function_call(name=tool, args=args)
            usage = GenerateContentResponseUsageMetadata()
            yield LlmResponse(content=Content(role="model", parts=[part]), usage_metadata=usage)

    return Model(model="scripted")


def langchain(tool: str, **args: Any) -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Model(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "scripted"

        def bind_tools(self, *_: Any, **__: Any) -> Any:
            return self

        def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
            if messages[-1].type == "tool":
                message = AIMessage(messages[-1].content)
            else:
                message = AIMessage("", tool_calls=[{"name": tool, "args": args, "id": _id()}])
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Model()


def openai_agents(tool: str, **args: Any) -> Any:
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    def respond(call: Any) -> list[Any]:
        if "output" in call.input[-1]:
            return [assistant_message(call.input[-1]["output"])]
        return [function_call(tool, args, call_id=_id())]

    return ScriptedModel([ModelStep.respond(respond) for _ in range(100)])


def pydantic_ai(tool: str, **args: Any) -> Any:
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages: Any, _: Any) -> ModelResponse:
        if len(messages) > 1:
            return ModelResponse([TextPart(str(messages[-1].parts[0].content))])
        return ModelResponse([ToolCallPart(tool, args)])

    return FunctionModel(respond)


async def claude(hooks: Any, tool: str, **args: Any) -> str:
    """Call the PreToolUse hook as Claude would, and return its decision. No tool runs."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": _id(),
        "tool_name": tool,
        "tool_input": args,
        "tool_use_id": _id(),
    }
    output = await hooks["PreToolUse"][0].hooks[0](event, event["tool_use_id"], {"signal": None})
    return "{permissionDecision}: {permissionDecisionReason}".format(**output["hookSpecificOutput"])


def _id() -> str:
    return uuid4().hex
