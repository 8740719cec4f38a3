"""What an operator does and watches: doctor, backups, pruning, failed jobs, health and metrics."""
