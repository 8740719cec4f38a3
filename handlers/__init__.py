"""Takes input from outside and answers it. No rules live here."""
