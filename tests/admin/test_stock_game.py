"""The link on /admin/, in a game that `evennia --init` made."""

import os
import subprocess
import sys

from tests.support.databases import scratch_database
from tests.support.launcher import Launcher

FRONT_PAGE = """
import django, evennia
django.setup()
evennia._init()
from django.test import Client

client = Client()
client.force_login(evennia.AccountDB.objects.get(is_superuser=True))
print(client.get("/admin/").text)
"""
OWN_PAGE = (
    '{% extends "admin/frontpage.html" %}{% block content %}{{ block.super }}Ours{% endblock %}'
)


def test_the_front_page_gains_the_link_and_keeps_the_games_own_changes(tmp_path):
    game = Launcher(tmp_path / "mygame")
    game.evennia("--init", "mygame", cwd=tmp_path)
    own = game.directory / "web/templates/admin/frontpage.html"
    own.parent.mkdir(exist_ok=True)
    own.write_text(OWN_PAGE)
    with (game.directory / "server/conf/settings.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["timmy_contrib"]\n')
    with scratch_database("playable") as database:
        game.append_settings({"DATABASES": {"default": database}})
        page = subprocess.check_output(
            [sys.executable, "-c", FRONT_PAGE],
            cwd=game.directory,
            env={**os.environ, "DJANGO_SETTINGS_MODULE": "server.conf.settings"},
            text=True,
        )
    assert '<a href="/admin/timmy_contrib/memory/">Timmy</a>' in page
    assert "/admin/accounts/accountdb/" in page and "Ours" in page
