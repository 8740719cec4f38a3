"""`signoff-agent hook claude-code`.

The host runs the tool when a hook crashes or is late. So every way out of here is a decision, or
exit code 2, which also blocks.
"""

import gc
import json
import os
import signal
import sys
import threading
import time
from argparse import Namespace
from typing import Any

BLOCK = 2
# The client keeps to the timeout within a few seconds. This is for whatever else might hang.
WATCHDOG_SECONDS = 5


def main(options: Namespace) -> int:
    gc.disable()  # the run is mostly imports, and collecting during them costs a tenth of it
    watchdog = threading.Timer(options.timeout + WATCHDOG_SECONDS, _give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        print(json.dumps(_answer(options)), flush=True)
    except BaseException as error:
        print(f"The tool did not run: Signoff's hook failed ({error!r}).", file=sys.stderr)
        return BLOCK
    watchdog.cancel()
    gc.freeze()  # nor is there any point in collecting on the way out
    return 0


def _answer(options: Namespace) -> dict[str, Any]:
    from agent_client.cli._terminal import Signalled, say, stop_on_signals

    stop_on_signals()
    threading.Thread(target=_stop_when_orphaned, args=[os.getppid()], daemon=True).start()
    from agent_client._open_questions import QuestionsInFiles
    from agent_client.integrations import claude_code
    from agent_client.integrations._gate import Gate

    gate = Gate(
        "claude", QuestionsInFiles(), timeout=options.timeout, requested_by=options.requested_by
    )
    after = False
    try:
        event = json.loads(sys.stdin.buffer.read())
        if after := event["hook_event_name"] in claude_code.AFTER_TOOL:
            claude_code.report(gate, event).result()
            return {}
        return claude_code.decision(claude_code.permit_for(gate, event).acquire().result())
    except (Exception, Signalled) as error:
        if not after:
            return claude_code.denial(error)
        say(f"the tool's outcome was not recorded: {error}")
        return {}


def _stop_when_orphaned(parent: int) -> None:
    """A host that interrupts its run may end only the shell around this command."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)


def _give_up() -> None:
    print("The tool did not run: Signoff's hook ran out of time.", file=sys.stderr, flush=True)
    os._exit(BLOCK)
