"""The Policy page and its forms."""
