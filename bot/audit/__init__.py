"""The audit log: proving it whole, searching and exporting it, and keeping its head elsewhere."""
