"""`signoff policy tune`: which threshold would spare reviews, and at what risk."""
