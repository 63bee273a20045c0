"""The operations that service.py declares."""

from comity.hosting.bentoml_internals import operations
from service import Comity

OPERATIONS = operations(Comity())
