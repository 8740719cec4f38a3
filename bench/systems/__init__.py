"""The servers under test, behind one interface."""
