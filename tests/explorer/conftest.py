import pytest
from explorer.rig import Panel, stand_alone


@pytest.fixture(scope="module")
def app_address():
    with stand_alone("calcium_weight") as address:
        yield address


@pytest.fixture
def app(page, app_address):
    """The stand-alone page, open on the calcium trials."""
    page.goto(app_address)
    return Panel(page).settle()
