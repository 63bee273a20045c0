"""The review database. Its functions take an open connection, and `Database` runs them."""
