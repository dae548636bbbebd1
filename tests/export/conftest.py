import pytest

from vaultflow.examples import shop_data


@pytest.fixture
def demo(tmp_path):
    """The demo's project, with no database and no data."""
    shop_data.copy_project(tmp_path / "shop")
    return tmp_path / "shop"
