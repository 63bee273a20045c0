"""The HTTP edges of the gateway and of a runner."""
