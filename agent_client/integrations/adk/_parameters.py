"""The parameters of an ADK tool."""

import inspect
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from google.adk.features import FeatureName, is_feature_enabled
from google.adk.models.llm_request import LlmRequest
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from agent_client.integrations._tool_arguments import Parse, values_of


def schema_of(tool: BaseTool) -> dict[str, Any] | None:
    request = LlmRequest()
    request.append_tools([tool])
    for declared in request.config.tools or ():
        for declaration in getattr(declared, "function_declarations", None) or ():
            schema: dict[str, Any] | None = declaration.parameters_json_schema
            if declaration.parameters is not None:
                converted = declaration.parameters.json_schema
                schema = converted.model_dump(mode="json", by_alias=True, exclude_none=True)
            return schema
    return None


def parser_of(tool: BaseTool, schema: dict[str, Any] | None) -> Parse | None:
    """As ADK calls a function: models are validated, and the rest is passed on as it came."""
    if not isinstance(tool, FunctionTool) or not (schema and schema.get("properties")):
        return None
    if type(tool).run_async is not FunctionTool.run_async:
        return None
    validates_all = is_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION)
    fields: dict[str, Any] = {}
    try:
        parameters = inspect.signature(tool.func).parameters
        function: Any = getattr(tool.func, "func", tool.func)  # of a partial
        hints = get_type_hints(function if inspect.isroutine(function) else function.__call__)
        for index, name in enumerate(schema.get("properties", ())):
            hint, default = hints.get(name, Any), parameters[name].default
            default = ... if default is inspect.Parameter.empty else default
            kind = hint if validates_all or _holds_models(hint) else Any
            fields[f"field_{index}"] = kind, Field(default, alias=name)
        model = create_model(
            tool.name, __config__=ConfigDict(arbitrary_types_allowed=True), **fields
        )
    except (KeyError, NameError, TypeError, ValueError, PydanticUserError):
        return None  # the function does not spell its parameters out, so the schema has to do
    return lambda args: values_of(model.model_validate(args))


def _holds_models(hint: Any) -> bool:
    if get_origin(hint) in (Union, UnionType):
        members = [member for member in get_args(hint) if member is not type(None)]
        return _holds_models(members[0]) if len(members) == 1 else all(map(_is_model, members))
    return any(map(_is_model, get_args(hint))) if get_origin(hint) is list else _is_model(hint)


def _is_model(hint: Any) -> bool:
    return inspect.isclass(hint) and not get_origin(hint) and issubclass(hint, BaseModel)
