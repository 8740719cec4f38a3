"""The fault run: `python -m chaos`. `docs/reliability.md` says what it does and checks."""
