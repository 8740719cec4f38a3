"""What handlers call: one service each for agents, reviews, admin and queries."""
