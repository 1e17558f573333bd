import pytest

from tiktok_mobile.store import Store


@pytest.fixture
def store(tmp_path):
    with Store.open_or_create(tmp_path / "study", simulated=True) as opened:
        yield opened
