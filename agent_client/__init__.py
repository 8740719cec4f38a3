"""The Signoff SDK."""
