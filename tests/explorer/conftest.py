import pytest
from explorer.rig import Panel, stand_alone


@pytest.fixture(scope="module")
def app_address(tmp_path_factory):
    with stand_alone(tmp_path_factory.mktemp("app"), "calcium_weight") as server:
        yield server.address


@pytest.fixture
def app(page, app_address):
    """The stand-alone page, open on the calcium trials."""
    page.goto(app_address)
    return Panel(page).settle()
