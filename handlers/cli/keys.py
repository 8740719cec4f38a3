"""`signoff keys create`, `list` and `revoke`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.times import iso
from handlers.cli._options import JsonFlag
from handlers.cli._output import fail, note, print_json
from handlers.cli._running import with_store
from handlers.cli._tables import print_table

if TYPE_CHECKING:
    from bot.registry.keys import Key
    from bot.request_store.store import RequestStore

app = typer.Typer(
    help="Agents' keys. These work with the server stopped or running.", no_args_is_help=True
)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The agent, as the policy's rules name it.")],
    callback: Annotated[str | None, typer.Option(help="The URL that is told of decisions.")] = None,
    requests_topic: Annotated[
        str | None, typer.Option(help="The Kafka topic that only this agent writes to.")
    ] = None,
    decisions_topic: Annotated[
        str | None, typer.Option(help="The Kafka topic that is told of decisions.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a key, and show it this once. An agent can have several, so that one can be rotated."""
    from bot.services.admin import AdminService

    async def add(store: "RequestStore") -> tuple["Key", str]:
        key, token = await AdminService(store).create_key(
            name, callback, requests_topic, decisions_topic
        )
        note(f"The key is stored in {store.database}.")
        return key, token

    key, token = with_store(add, create=True)
    if as_json:
        print_json({**_public(key), "key": token, "callback_secret": key.callback_secret})
        return
    print(f"# {key.id}, for agent {name}. Keep it now: it is not shown again.")
    print(f"SIGNOFF_API_KEY={token}")
    if callback or key.topics:
        print(f"SIGNOFF_CALLBACK_SECRET={key.callback_secret}")


@app.command("list")
def list_keys(as_json: JsonFlag = False) -> None:
    """List the keys, without their secrets."""
    from bot.services.admin import AdminService

    async def read(store: "RequestStore") -> list["Key"]:
        return AdminService(store).keys()

    _print(with_store(read), as_json)


@app.command()
def revoke(
    name: Annotated[str, typer.Argument(help="A key's id, or an agent's name for all its keys.")],
    as_json: JsonFlag = False,
) -> None:
    """Stop a key from working. Its pending requests stay."""
    from bot.services.admin import AdminService

    if not (revoked := with_store(lambda store: AdminService(store).revoke_keys(name))):
        fail(f"No key in use is called {name}. `signoff keys list` shows them.")
    _print(revoked, as_json)


def _print(keys: list["Key"], as_json: bool) -> None:
    rows = [_public(key) for key in keys]
    if as_json:
        print_json(rows)
    else:
        columns = ["Id", "Agent", "Callback", "Created", "Revoked"]
        if any(key.topics for key in keys):
            columns += ["Requests topic", "Decisions topic"]
        print_table(columns, [list(row.values())[: len(columns)] for row in rows])


def _public(key: "Key") -> dict[str, str | None]:
    return {
        "id": key.id,
        "agent": key.agent,
        "callback": key.callback,
        "created_at": iso(key.created_at),
        "revoked_at": iso(key.revoked_at),
        "requests_topic": key.topics.requests if key.topics else None,
        "decisions_topic": key.topics.decisions if key.topics else None,
    }
