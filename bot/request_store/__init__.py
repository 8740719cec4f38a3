"""Stored requests and the registry, and the transactions that change them."""
