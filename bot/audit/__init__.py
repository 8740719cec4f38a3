"""The audit log: proving it whole, exporting it, and keeping its head somewhere else."""
