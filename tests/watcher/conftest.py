import pytest

from support.serve import AlertLog


@pytest.fixture
def alerts(tmp_path):
    return AlertLog(tmp_path)
