"""What handlers call. Only a service or a delivery job runs a command."""
