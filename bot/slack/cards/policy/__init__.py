"""The Policy page, its forms, and the card of a change."""
