"""The API over HTTP. `backend` has its calls, `transport` sends one, and `long_polls` waits."""
