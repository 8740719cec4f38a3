"""The policy: its model, the engine that applies it to a request, and its file."""
