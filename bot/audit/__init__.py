"""The audit log and stored requests: verifying, searching, exporting and reporting on them."""
