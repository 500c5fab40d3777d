import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.admin.pages import body, text, url
from tests.support.cards import as_json, as_png, versioned
from timmy_contrib.admin import npc as npc_page
from timmy_contrib.models import Lore, Memory


@pytest.fixture
def upload(npc, staff):
    def post(data, client=staff, **more):
        form = {"file": SimpleUploadedFile("card", data), **more}
        return client.post(url("memory_card", Memory.objects.get()), form)

    return post


def test_a_card_is_shown_and_then_imported(npc, upload):
    picture = as_png(chara=versioned(name="<script>alert(1)</script>"))
    assert "nothing was saved" in text(upload(picture, dry_run=""))
    assert not (npc.db.persona or Lore.objects.exists())
    page = upload(picture)
    assert "Left out: alternate_greetings" in text(page) and "<script>alert" not in body(page)
    assert "dyes wool" in npc.db.persona and Lore.objects.get().keywords == ["madder"]


def test_a_wrong_or_oversized_file_is_explained(npc, upload, monkeypatch):
    assert "card is a lorebook, not a character card" in text(upload(b'{"entries": []}'))
    monkeypatch.setattr(npc_page, "MAX_FILE_BYTES", 9)
    assert "larger than the limit" in text(upload(as_json(versioned()))) and not npc.db.persona


@pytest.mark.parametrize("right", ["change_memory", "change_fact"])
def test_it_needs_the_rights_to_the_npc_and_its_lore(npc, upload, make_staff, right):
    assert upload(as_json(versioned()), make_staff(without=[right])).status_code == 403
    assert not npc.db.persona
