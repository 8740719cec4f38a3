"""Tables, migrations, queries and the writer. All SQL lives here."""
