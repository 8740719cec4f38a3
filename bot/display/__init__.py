"""Lays an agent's values out for a person, masked: as fields, code and diffs."""
