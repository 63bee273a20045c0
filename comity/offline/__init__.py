"""What only the commands use: file readers, thread sources and reports. No request needs it."""
