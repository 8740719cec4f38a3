"""Loops that run commands as time passes, or as the policy, people and connections change."""
