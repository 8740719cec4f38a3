"""Runs the core's commands on stored requests, each in a transaction. The SQL is in `storage`."""
