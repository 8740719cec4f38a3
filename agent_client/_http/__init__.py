"""The API over HTTP. `backend` has its calls, `retries` sends one, and `long_polls` waits."""
