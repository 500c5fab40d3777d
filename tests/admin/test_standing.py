"""A player's regard and the game's notes in admin, and tuning a profile that code defines."""

import pytest

from tests.admin.pages import body, panel, submit, text, url
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import Deed, GameNote, Profile, Speaker


@pytest.fixture
def speaker(npc, ana):
    npc.memory.record(ana.character, "Hello.")
    npc.memory.adjust_regard(ana.character, -20, "broke a <b>chair</b>")
    npc.memory.adjust_regard(ana.character, -40, "offered a bribe", whisper=True)
    npc.memory.remember(ana.character, "Owes <b>8</b>.", key="tab")
    npc.memory.remember(ana.character, "Knows the heron.", key="secret", whisper=True)
    return Speaker.objects.get()


def test_the_page_shows_regard_and_notes_and_whispers_need_their_right(speaker, staff, make_staff):
    page = staff.get(url("speaker_change", speaker))
    assert "cold (-20)" in panel(page, "regard") and "bribe" not in panel(page, "regard")
    assert "hostile (-60)" in panel(page, "regard-whispered") and "heron" in body(page)
    assert "Owes <b>8</b>." in text(page) and "<b>chair" not in body(page)

    junior = make_staff(without=["view_whispers"])
    page = body(junior.get(url("speaker_change", speaker)))
    assert "chair" in page and "bribe" not in page and "heron" not in page
    secret = GameNote.objects.get(key="secret")
    assert junior.post(url("speaker_note", speaker, secret)).status_code == 404
    junior.post(url("speaker_pardon", speaker))
    assert Deed.objects.get().whispered


def test_removing_needs_the_right_to_change(speaker, staff, make_staff):
    tab = GameNote.objects.get(key="tab")
    for address in (url("speaker_pardon", speaker), url("speaker_note", speaker, tab)):
        assert make_staff("view_speaker").post(address).status_code == 403
        assert "cannot be undone" in text(staff.get(address))
        assert staff.post(address).status_code == 302
    assert not Deed.objects.exists() and GameNote.objects.get().key == "secret"


def test_a_profile_of_the_codes_is_listed_and_tuned(staff, npc, configure):
    configure(PROFILES={"guard": {"PERSONA": "You guard the gate.", "REPLY_TOKENS": 41}})
    npc.db.timmy_profile = "guard"
    listed = panel(staff.get(url("profile_changelist")), "in-code")
    assert "guard</a>: 1 NPC<" in listed and "roleplay</a>: 0 NPCs" in listed
    address = url("profile_add") + "?name=guard"
    assert 'placeholder="41"' in body(staff.get(address))
    submit(staff, address, temperature=0.9)
    config = context_for(npc, None).config
    assert (config.persona, config.temperature) == ("You guard the gate.", 0.9)
    assert "is defined in code" in text(staff.get(url("profile_change", Profile.objects.get())))
    assert "guard" not in panel(staff.get(url("profile_changelist")), "in-code")
