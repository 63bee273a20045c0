"""The wire format of Perspective API, so that its callers can move by changing a URL."""
