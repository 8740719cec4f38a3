"""What is true of the whole install rather than of one request: keys, pauses, absences, policy."""
