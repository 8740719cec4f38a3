"""`signoff policy replay`: what another policy would have done with stored requests."""
