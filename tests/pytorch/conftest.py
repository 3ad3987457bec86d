from importlib.util import find_spec

import pytest


def pytest_runtest_setup():
    if not find_spec("torch"):
        pytest.skip("needs the extra `torch`; `make test-torch` installs it and runs these")
