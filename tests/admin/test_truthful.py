"""Pages say what is so, and report no success that had no effect."""

import re

import pytest

from tests.admin.pages import (
    add_lore,
    body,
    editor,
    filled_in,
    messages,
    panel,
    run_action,
    submit,
    text,
    url,
)
from tests.support.model_server import Reply
from tests.support.players import tick
from tests.support.talk import text_of
from timmy_contrib.memory import checkpoints, profiles
from timmy_contrib.memory.context import memory_of, profile_of
from timmy_contrib.models import Conversation, Profile, Speaker


def successes(page):
    return messages(page, "success")


def test_failed_replies_are_counted_and_dated_until_one_works(staff, talk, ana, server):
    server.respond = Reply("no", status=400)
    ana.do("talk timmy = hello"), ana.do("talk timmy = hello?")
    talk.refresh_from_db()
    shown = panel(staff.get(url("memory_changelist")), "pressing")
    assert "2 replies" in shown and f"{talk.failed_at:%H:%M:%S}" in shown
    assert "Failures in a row: replies 2." in text(staff.get(url("conversation_change", talk)))
    server.respond = "Very well."
    assert "Very well." in ana.do("talk timmy = hello!")
    assert "timmy-bad" not in panel(staff.get(url("memory_changelist")), "pressing")
    assert "Failures in a row" not in text(staff.get(url("conversation_change", talk)))


def test_check_now_finds_an_outage_and_a_recovery(staff, make_staff, talk, server):
    server.respond = Reply(status=503)
    page = staff.post(url("memory_check"), follow=True)
    assert "scripted fails: " in text(page) and not successes(page)
    assert re.search(r'<li class="[^"]*\berror\b[^"]*">Endpoint scripted fails', body(page))
    assert "failing: 1 in a row" in panel(page, "endpoints")
    server.respond = "Yes."
    page = staff.post(url("memory_check"), follow=True)
    assert successes(page) == ["Endpoint scripted answers."]
    assert "It has answered since its last failure" in panel(page, "endpoints")
    assert "timmy-failing" not in panel(page, "endpoints")
    assert make_staff("view_memory").post(url("memory_check")).status_code == 403
    assert staff.get(url("memory_check")).status_code == 405


def test_pressure_follows_a_rollback_and_a_reset_at_once(staff, talk):
    tick()
    before = Conversation.objects.get().pressure
    staff.post(url("conversation_rollback", talk, talk.checkpoints.get()), {"to": "before"})
    assert Conversation.objects.get().pressure > before
    staff.post(url("conversation_reset", talk))
    assert Conversation.objects.get().pressure < before / 2


def test_a_rollback_without_effect_is_refused(staff, talk, make_player):
    address = url("conversation_rollback", talk, talk.checkpoints.get())
    assert successes(staff.post(address, {"to": "before"}, follow=True))
    again = staff.post(address, {"to": "before"}, follow=True)
    assert "in that state already" in text(again) and not successes(again)
    erasure = checkpoints.commit(talk, "erasure")  # as an upgraded game can have
    page = staff.post(url("conversation_rollback", talk, erasure), {"to": "before"}, follow=True)
    assert "cannot be taken back" in text(page) and not successes(page)
    builder = make_player("Ada", permissions=["Builder"])
    assert "Nothing was rolled back" in builder.do(f"timmy/rollback Timmy = {erasure.pk}")


def test_a_rollback_undoes_no_edit_unseen_or_unsaid(staff, talk, npc):
    page, compression = url("conversation_change", talk), talk.checkpoints.get()
    address = url("conversation_rollback", talk, compression)
    old = filled_in(panel(staff.get(page), "checkpoints"))
    submit(staff, page, summary="Mine.")
    refusal = staff.post(address, {**old, "to": "before"}, follow=True)
    assert "Someone has changed it" in text(refusal) and npc.db.summary == "Mine."
    new = filled_in(panel(refusal, "checkpoints"))
    done = staff.post(address, {**new, "to": "before"}, follow=True)
    assert "took out what staff had written" in text(done) and npc.db.summary == ""


def test_doing_nothing_is_no_success(staff, talk):
    speaker, profile = Speaker.objects.get(), Profile.objects.create(name="A", persona="B\nC")
    lore = {"text": "The mill is haunted."}
    assert successes(submit(staff, add_lore(talk.memory), **lore))
    assert successes(staff.post(url("conversation_redact", talk, 21), follow=True))
    pages = [
        staff.post(url("speaker_mute", speaker), follow=True),
        submit(staff, url("profile_change", profile)),
        submit(staff, url("memory_change", talk.memory)),
        submit(staff, editor(talk.memory.lore.get())),
        submit(staff, add_lore(talk.memory), **lore),
        run_action(staff, "speaker", "unmute", speaker),
        staff.post(url("conversation_redact", talk, 21), follow=True),
    ]
    assert [successes(page) for page in pages] == [[]] * len(pages)


def test_pages_say_which_persona_holds_and_edit_it(staff, npc, ana, make_player):
    npc.db.persona, memory = "You fish.", memory_of(npc)
    page = submit(staff, url("profile_add"), name="Smiths", persona="You forge.", npcs=[memory.pk])
    assert f"This persona does not hold for {memory}" in text(page)
    assert "have their own persona" in text(staff.get(url("profile_change", Profile.objects.get())))
    assert "its own db.persona" in make_player("Ada", permissions=["Builder"]).do("timmy/profile")
    address = url("memory_change", memory)
    assert "You fish." in panel(staff.get(address), "persona")
    submit(staff, address, own_persona="You brew.")
    assert "You brew." in text_of(npc.memory.preview(ana.character, "hi"))
    submit(staff, address, own_persona="")
    assert "You forge." in text_of(npc.memory.preview(ana.character, "hi"))
    assert "that of the profile" in panel(staff.get(address), "persona")


def test_a_profile_that_was_open_during_another_change(staff, make_npc):
    first, second = (memory_of(make_npc(name)) for name in ("Tom", "Una"))
    profile = Profile.objects.create(name="Smiths", persona="One.\nTwo.")
    address = url("profile_change", profile)
    form = filled_in(body(staff.get(address)))
    theirs = {"reply_tokens": 40, "persona": "Three.", "is_default": "on", "npcs": [first.pk]}
    submit(staff, address, long_term_memory="false", extra_kinds="debts: who owes", **theirs)
    staff.post(address, {**form, "recent_messages": 4, "npcs": [second.pk]})
    profile.refresh_from_db()
    assert (profile.reply_tokens, profile.recent_messages, profile.persona) == (40, 4, "Three.")
    assert profile.is_default and profile.long_term_memory is False and profile.extra_kinds
    assert set(profile.memories.all()) == {first, second}
    refusal = staff.post(address, {**form, "reply_tokens": 50})
    assert "Someone changed this to “40”" in text(refusal)
    staff.post(address, filled_in(body(refusal)))
    assert Profile.objects.values_list("reply_tokens", "recent_messages").get() == (50, 4)


def test_a_change_of_scope_is_explained(staff, talk):
    page = submit(staff, url("profile_add"), name="Apart", scope="player", is_default="on")
    assert f"The scope of {talk.memory} changed from shared to player" in text(page)
    assert "reaches only the player whom it is about" in text(
        staff.get(url("conversation_change", talk))
    )


def test_deleting_a_profile_lists_its_npcs_first(staff, npc):
    profile, npc.db.timmy_profile = Profile.objects.create(name="Smiths"), "Smiths"
    for page in (
        staff.get(url("profile_delete", profile)),
        run_action(staff, "profile", "delete_selected", profile),
    ):
        assert f"in use by {memory_of(npc)}" in text(page)


def test_the_list_of_profiles_in_use_agrees_with_the_game(make_npc):
    named, assigned, _ = (Profile.objects.create(name=n, is_default=n == "c") for n in "abc")
    npcs = [make_npc(f"N{number}") for number in range(4)]
    npcs[0].db.timmy_profile = npcs[1].db.timmy_profile = named.name
    npcs[2].db.timmy_profile = "missing"
    assigned.memories.add(memory_of(npcs[1]))
    assert profiles.in_use() == {
        memory_of(each): profile_of(memory_of(each), each) for each in npcs
    }


def test_none_always_means_no_profile(staff, npc, make_player):
    assert "Choose another name" in text(submit(staff, url("profile_add"), name="None"))
    Profile.objects.create(name="none").memories.add(memory_of(npc))
    shown = make_player("Ada", permissions=["Builder"]).do("timmy/profile Timmy = none")
    assert "rename it" in shown and memory_of(npc).profile is None


@pytest.mark.parametrize("name", ["conversation", "auditentry", "speaker", "profile", "memory"])
def test_a_stale_link_is_explained_within_the_admin(staff, name):
    page = staff.get(url(f"{name}_change", 999))
    assert page.status_code == 404 and "does not exist any more" in body(page)
    assert url(f"{name}_changelist") in body(page)
    for view in ("history", "delete"):
        assert staff.get(url(f"{name}_{view}", 999)).status_code == 404


def test_a_link_to_what_was_erased_leads_back_to_its_conversation(staff, talk):
    staff.post(url("conversation_reset", talk))
    address = url("conversation_change", talk)
    assert address in body(staff.get(url("conversation_why", talk, 22)))
    assert "There is no line 5 now" in text(staff.get(address, {"line": 5}))
