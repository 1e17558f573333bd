import pytest

from tiktok_mobile.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "study", simulated=True, write=True) as opened:
        yield opened
