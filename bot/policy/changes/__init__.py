"""Changes to a policy: finding them, applying them, and putting them in words."""
