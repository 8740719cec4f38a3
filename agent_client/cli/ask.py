"""`signoff-agent ask QUESTION`."""

from argparse import Namespace

from agent_client._client import BaseClient
from agent_client._operations import Operations
from agent_client.cli._terminal import exit_code_of, fields_of, spinner


def main(options: Namespace) -> int:
    return exit_code_of(lambda: _ask(options))


def _ask(options: Namespace) -> int:
    fields = fields_of(options) | {"action": options.action, "kind": "feedback"}
    if options.choice:
        choice = {"type": "string", "enum": list(dict.fromkeys(options.choice))}
        fields["kind"] = "information"
        fields["schema"] = {"properties": {"answer": choice}, "required": ["answer"]}
    with spinner():
        request = BaseClient()._job(Operations.settle, fields, "answered").result()
    if options.json:
        print(request.model_dump_json())
    else:
        print(request.answer["answer"] if options.choice else request.answer)
    return 0
