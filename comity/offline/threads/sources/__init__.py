"""Finding threads in files and on GitHub."""
