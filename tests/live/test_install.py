"""The documented steps, in a game that `evennia --init` made outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from tests.support.boot import ROOT
from tests.support.launcher import Launcher
from tests.support.telnet import Telnet
from tests.support.waiting import wait_for

PASSWORD = "a-long-walk-to-the-mill"
SUPERUSER = {
    "EVENNIA_SUPERUSER_USERNAME": "owner",
    "EVENNIA_SUPERUSER_PASSWORD": PASSWORD,
    "EVENNIA_SUPERUSER_EMAIL": "",
}

pytestmark = pytest.mark.timeout(900)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)
    return tmp_path / "venv" / "bin" / "python"


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "timmy_contrib").rglob("*") if path.is_file())
    assert packed == {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"}


def test_the_wheel_works_in_a_new_game(wheel, python, tmp_path, model):
    run(python, "-m", "pip", "install", "--no-deps", "--no-index", wheel)
    # The dependencies are borrowed, so that this needs no download.
    [site_packages] = python.parents[1].glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    follow_the_steps(python, tmp_path / "mygame", model)


@pytest.mark.external
def test_an_install_from_git_works_in_a_new_game(python, tmp_path, model):
    run(python, "-m", "pip", "install", f"git+{ROOT.as_uri()}")
    assert "serve-model" in run(python.with_name("timmy"), "--help")
    follow_the_steps(python, tmp_path / "mygame", model)


def follow_the_steps(python, directory, model):
    game = Launcher(directory, python=python, environment=SUPERUSER)
    game.evennia("--init", directory.name, cwd=directory.parent)
    game.append_settings(game.network_settings())

    with (directory / "server/conf/settings.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["timmy_contrib"]\n')
    game.append_settings({"TIMMY": {"ENDPOINTS": [model.endpoint()]}})
    add_cmdset(directory / "commands/default_cmdsets.py")
    game.evennia("migrate")
    try:
        game.start()
        wait_for(lambda: "'reset' mode" in game.log(), "the restart that ends a first start")
        with Telnet(game.telnet_port) as owner:
            owner.log_in("owner", PASSWORD)
            assert str(python.parents[1]) in owner.ask("py __import__('timmy_contrib').__file__")
            owner.ask("create/drop Timmy:timmy_contrib.Timmy")
            owner.send("talk timmy = have a look at world/forge.py please")
            owner.expect('Timmy says, "I heard please."')
            owner.send("recall")
            assert "world/forge.py" in owner.expect("Context:")
    finally:
        game.stop()
    assert "Traceback" not in game.log(), game.log()


def add_cmdset(path):
    before, header, rest = path.read_text().partition("class CharacterCmdSet")
    call = "super().at_cmdset_creation()\n"
    rest = rest.replace(call, f"{call}        self.add(TimmyCmdSet)\n", 1)
    path.write_text(f"{before}from timmy_contrib import TimmyCmdSet\n\n\n{header}{rest}")
