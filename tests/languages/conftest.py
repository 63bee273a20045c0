import pytest

from comity import Analyzer


@pytest.fixture(scope="package")
def analyzer():
    return Analyzer(device="cpu", threads=1)
