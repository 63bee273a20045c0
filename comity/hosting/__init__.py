"""Putting the service together and running it: as BentoML services, and as `comity serve`."""
