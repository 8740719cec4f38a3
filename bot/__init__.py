"""The rules, and the services that run them."""
