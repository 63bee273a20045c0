"""The schema of release 0.1. Nothing leads to it: a new database is made from `schema.py`."""

revision = "comity_1"
down_revision = None
