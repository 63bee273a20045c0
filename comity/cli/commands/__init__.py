"""One module for each subcommand, with a `register(app)` function."""
