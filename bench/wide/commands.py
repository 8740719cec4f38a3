"""Every command, as a whole process, in the cases that can bear on it."""

import json
import shlex

from bench.agent_commands import ask, hook, run_allowed
from bench.processes import SIGNOFF, run
from bench.wide.cases import GROUP, HISTORY, LONG, POSTGRESQL, RULES, SMALL, Cells
from bench.workload import ACTION, ASKED

_STORE = (POSTGRESQL, HISTORY)
# Each row: its arguments, and its cases beside the small one.
_COMMANDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "--help": ("", ()),
    "policy schema": ("", ()),
    "policy check": ("", (RULES,)),
    "policy explain": ("--request request.json", (RULES, LONG)),
    "doctor": ("", (*_STORE, RULES, GROUP)),
    "keys create": ("spare", (POSTGRESQL,)),
    "keys list": ("", ()),
    "keys revoke": ("spare", ()),
    "requests list": ("--arg order=A-0", (*_STORE, LONG)),
    "requests show": ("{id}", (HISTORY, LONG)),
    "requests cancel": ("{id}", ()),
    "outbox failed": ("", ()),
    "stats": ("--since 3650d", _STORE),
    "policy replay": ("signoff.yml --since 3650d", (*_STORE, RULES)),
    "policy tune": ("--on args.amount --since 3650d", _STORE),
    "export evals": ("--since 3650d", _STORE),
    "audit verify": ("", _STORE),
    "audit export": ("", _STORE),
    "backup": ("backup.db", _STORE),
}


async def beside_the_server(cells: Cells) -> None:
    signoff = cells.signoff
    request = {"action": ACTION, "args": signoff.args(ASKED)}
    (signoff.folder / "request.json").write_text(json.dumps(request))
    request_id = (await signoff.ask())["id"]
    for row, (arguments, cases) in _COMMANDS.items():
        if cells.case in (SMALL, *cases):
            words = shlex.split(f"{row} {arguments.format(id=request_id)}")
            await cells.run(f"signoff {row}", signoff.operate(*words))
    if cells.case in (SMALL, LONG):
        await cells.run("signoff-agent hook", hook(signoff))
    if cells.case == SMALL:
        await cells.run("signoff-agent run", run_allowed(signoff))
        await cells.run("signoff-agent ask", ask(signoff))
        (empty := signoff.folder / "empty").mkdir()
        await cells.run("signoff init", run([SIGNOFF, "init"], empty))
    cells.note("signoff serve, until it answers", seconds=signoff.seconds_to_start)


async def on_a_backup(cells: Cells, empty_database: str) -> None:
    if cells.case in (SMALL, *_STORE):
        signoff = cells.signoff
        signoff.database_url = empty_database
        await cells.run("signoff restore", signoff.operate("restore", "backup.db"))
        await cells.run("signoff prune", signoff.operate("prune", "--older-than", "2h"))
