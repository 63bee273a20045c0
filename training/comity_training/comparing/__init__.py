"""Two text models side by side: what the new one changes."""
