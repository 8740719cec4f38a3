"""Posting cards, keeping them true, and uploading their files."""
