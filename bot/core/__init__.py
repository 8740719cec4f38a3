"""A request's life. Commands alter a private copy of it, and do no I/O and read no clock."""
