"""Contenders without a server. Each is a program of its own, so that it may have its own venv."""
