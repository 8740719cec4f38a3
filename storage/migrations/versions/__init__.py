"""One migration for each format of the database."""
