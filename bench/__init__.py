"""Signoff, its closest peer and a bare stack, side by side. docs/performance.md has the method."""
