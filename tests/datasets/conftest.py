import pytest

from tests.web_items import items, web_item, write_interaction, write_visit
from tiktok_mobile.datasets.export import NAMES, rows
from tiktok_mobile.store import Store


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def exported(study):
    """Reads a column of the study's export or, without a name, its rows."""

    def read(column=None, account=None):
        with Store(study) as store:
            table = [dict(zip(NAMES, row, strict=True)) for row in rows(store, account)]
        return [row[column] for row in table] if column else table

    return read


@pytest.fixture
def feeds(tmp_path):
    """Two sound scenarios in KInIT's layout, with two runs of 20 items."""
    root = tmp_path / "feeds"
    for user, account in enumerate(["9-control", "9-experiment", "15-1-control", "15-1-experiment"]):
        for visit in (1, 2):
            start = 1000 * user + 100 * visit
            own = items(start, start + 19, tags=("soup", f"tag{user}", "cutecat"))
            folder = write_visit(root, account, visit, [*own, web_item(visit)], user)
            if account == "9-experiment":
                write_interaction(folder, "like", start)
                write_interaction(folder, "follow", start + 1)
    return root
