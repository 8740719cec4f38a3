"""The HTTP API that agents call."""
