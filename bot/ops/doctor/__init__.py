"""Looking an install over before agents depend on it. Every fault comes with its remedy."""
