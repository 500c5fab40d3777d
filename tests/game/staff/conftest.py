import pytest

from tests.support.shell import Shell


@pytest.fixture
def shell(db, settings, tmp_path_factory):
    return Shell(tmp_path_factory.mktemp("game"), settings)


@pytest.fixture
def builder(make_player):
    return make_player("Bea", permissions=["Builder"])


@pytest.fixture
def admin(make_player):
    return make_player("Ada", permissions=["Admin"])
