"""Training the one encoder that reads every language but English."""
