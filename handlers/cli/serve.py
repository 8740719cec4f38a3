"""`signoff serve`."""

from handlers.cli._running import run


def serve() -> None:
    """Migrate the database, then run the bot until it is told to stop."""
    run(_serve())


async def _serve() -> None:
    import asyncio
    import gc
    import signal

    import structlog

    from bot.settings import load_settings
    from handlers import logs
    from handlers.server import running

    settings = load_settings()
    logs.configure(settings.log_level, settings.log_format)
    allow_many_connections()
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with running(settings) as server:
        gc.freeze()  # what start-up made lives for ever, and need not be looked through again
        # A full collection stops the server for as long as it takes to look at every waiting
        # agent. Requests leave no cycles behind, so it can be rare.
        gc.set_threshold(2000, 5, 1000)
        structlog.get_logger().info("Listening", url=server.url)
        server.crashed.add_done_callback(lambda _: stop.set())
        await stop.wait()
        if server.crashed.done():
            server.crashed.result()


def allow_many_connections() -> None:
    """Each waiting agent holds a socket, and the usual soft limit is 1,024."""
    import resource
    from contextlib import suppress

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS says that there is no hard limit, and has one
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
