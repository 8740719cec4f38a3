"""What `/readyz` and `/metrics` say of this server: its database, Slack and the policy file."""

from bot.request_store.change_feed import ChangeFeed
from bot.request_store.single_flight import SingleFlight
from bot.request_store.store import RequestStore
from bot.services.policy.file_reload import FileFollower


class Health:
    def __init__(self, store: RequestStore, feed: ChangeFeed, policy_file: FileFollower) -> None:
        self._store, self._feed, self._policy_file = store, feed, policy_file
        self._check_writes = SingleFlight(store.check_writes)

    async def is_ready(self) -> bool:
        """Whether clicks can arrive. Raises Unavailable if the database cannot be used."""
        await self._feed.catch_up()
        await self._check_writes()
        return self.is_connected

    @property
    def is_connected(self) -> bool:
        return self._store.connectivity.is_connected

    @property
    def is_policy_faulty(self) -> bool:
        return self._policy_file.error is not None
