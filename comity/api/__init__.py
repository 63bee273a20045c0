"""Requests, answers and their limits, shared by the server and its clients."""
