"""Looking an install over before agents depend on it. Every fault comes with its remedy."""

DOCTOR = "signoff:doctor"  # the agent, rule and route of a test request: no key can have this name
