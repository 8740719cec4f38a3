"""What stored decisions say about the gate. Only `history` reads; all the rest is pure."""
