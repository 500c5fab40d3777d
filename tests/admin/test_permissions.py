"""Django's permissions hold on every page, and whispers need one of their own."""

import pytest
from django.test import Client

from tests.admin.pages import (
    LISTED,
    add_lore,
    body,
    editor,
    every_address,
    run_action,
    tables,
    text,
    url,
    write,
)
from tests.support.model_server import Reply
from tests.support.players import chatter
from timmy_contrib.memory import checkpoints, facts, lore
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import Conversation, Entry, Lore, Profile, Speaker

SECRET = "zanzibar"
VIEW_ALL = [f"view_{name}" for name in (*LISTED, "fact")]


@pytest.fixture
def whispered(talk, npc, ana, make_player):
    """The secret is in a line, a prompt, a summary, a note, a fact and the log."""
    cyrus = make_player("Cyrus")
    for player in (ana, cyrus):
        player.do(f"whisper timmy = The code is in vault/{SECRET}.txt")
    private = Conversation.objects.get(kind="whisper", speaker__name="Ana")
    line = private.lines.get(number=1)
    write(private, "summary", f"The code is {SECRET}.", line)
    write(private, "note", SECRET, line, kind="goal")
    checkpoints.commit(private, "edit")
    write(private, "sitting", f"Ana spoke of {SECRET}.", line)
    npc.memory.remember(ana.character, f"Knows {SECRET}.", whisper=True)
    npc.memory.adjust_regard(ana.character, 9, f"kept {SECRET}", whisper=True)
    details = {"kind": "user", "audience": "whisper", "about": private.speaker}
    fact = facts.add(talk.memory, by="test", text=f"I hid {SECRET}", **details)
    fact.sources.add(line)
    lore.add(talk.memory, "The mill is haunted.")
    public = facts.add(talk.memory, by="test", kind="memory", text="The mill is dry.")
    public.sources.add(line, Conversation.objects.get(speaker__name="Cyrus").lines.get(number=1))
    Entry.objects.filter(pk=public.pk).update(replaced_by=fact)
    Profile.objects.create(name="Smiths")
    return private


@pytest.fixture
def junior(make_staff):
    return make_staff(without=["view_whispers"])


def changes(talk):
    """Each POST that changes something, with the permission that it needs."""
    speaker, fact = talk.memory.speakers.get(name="Ana"), Entry.objects.get(kind="memory")
    profile, checkpoint = Profile.objects.get(), talk.checkpoints.first()
    return {
        url("conversation_change", talk): "change_conversation",
        url("conversation_compress", talk): "change_conversation",
        url("conversation_rollback", talk, checkpoint): "change_conversation",
        url("conversation_redact", talk, 1): "change_conversation",
        url("conversation_reset", talk): "delete_conversation",
        url("speaker_change", speaker): "change_speaker",
        url("speaker_forget", speaker): "delete_speaker",
        url("memory_change", talk.memory): "change_memory",
        **{url(f"speaker_{x}", speaker): "change_speaker" for x in ("mute", "regard", "pardon")},
        editor(fact): "change_fact",
        editor(Lore.objects.get()): "change_fact",
        editor(Entry.objects.filter(part="note").first()): "change_conversation",
        editor(Entry.objects.get(part="game_note")): "change_speaker",
        add_lore(talk.memory): "add_fact",
        add_lore(): "add_fact",
        url("profile_change", profile): "change_profile",
        url("profile_add"): "add_profile",
        url("profile_delete", profile): "delete_profile",
    }


def test_every_page_opens_for_staff_with_every_permission(staff, whispered):
    pages = {address: staff.get(address) for address in every_address()}
    assert {address for address, page in pages.items() if page.status_code != 200} == set()
    telling = {address for address, page in pages.items() if SECRET in body(page)}
    assert telling >= {
        *(url(f"conversation_{name}", whispered) for name in ("change", "export")),
        url("conversation_why", whispered, 2),
        url("memory_export", whispered.memory),
        url("memory_change", whispered.memory),
        *(url(f"speaker_{name}", whispered.speaker) for name in ("change", "export", "forget")),
        url("auditentry_changelist"),
    }


def test_no_page_or_export_shows_a_whisper_or_who_whispered(junior, whispered):
    for address in every_address():
        page = body(junior.get(address, follow=True))
        assert SECRET not in page and "Cyrus" not in page and "whispering" not in page, address


def test_a_whisper_changes_nothing_that_is_shown_without_it(junior, talk, npc, ana, make_npc):
    her, marta = Speaker.objects.get(), make_npc("Marta")
    npc.db.gossip_circles = marta.db.gossip_circles = ["town"]
    lore.add(memory_of(marta), "Ana is tall.")
    addresses = [url(f"speaker_{name}", her) for name in ("change", "forget", "export")]
    addresses += [url("memory_change", memory_of(each)) + "?all=1" for each in (npc, marta)]
    addresses.append(url("speaker_changelist"))
    before = [text(junior.get(address)) for address in addresses]
    for each in (npc, marta):
        ana.do(f"whisper {each.key} = Ana has the key in vault/{SECRET}.txt")
        each.memory.remember(ana.character, "Knows it.", whisper=True)
        each.memory.adjust_regard(ana.character, -60, "lied", whisper=True)
    assert [text(junior.get(address)) for address in addresses] == before


def test_each_table_needs_the_right_to_what_it_holds(make_staff, talk, whispered):
    for page, first in (("memory", talk.memory), ("speaker", whispered.speaker)):
        for right, names in {
            "view_fact": {"facts", "own-lore"},
            "view_conversation": {"working-memory", "sentences-of-summaries", "sittings", "lines"},
            "view_auditentry": {"guardians-log"},
        }.items():
            lacking = make_staff(without=[right, right.replace("view", "change")])
            found = tables(lacking.get(url(f"{page}_change", first)))
            assert found and not names & found.keys()


def test_the_rights_to_facts_alone_open_them_and_nothing_else(make_staff, talk, whispered, npc):
    npc.db.persona, writer = "You fish.", make_staff("change_fact")
    assert "Tokens" not in text(writer.get(url("memory_changelist")))
    page = writer.get(url("memory_change", talk.memory))
    assert set(tables(page)) == {"facts", "own-lore"} and "You fish." not in body(page)
    assert writer.post(editor(Lore.objects.get()), {"text": "Dry.", "in_use": 1}).status_code == 302


def test_only_a_spoken_conversation_is_exported_without_it(junior, talk, whispered):
    assert "world/forge.py" in body(junior.get(url("conversation_export", talk)))
    assert junior.get(url("conversation_export", whispered)).status_code == 404
    assert junior.get(url("memory_export", talk.memory)).status_code == 403
    assert "Export" not in text(junior.get(url("memory_change", talk.memory)))


def test_no_search_or_filter_finds_a_whisper(junior, talk, whispered):
    assert not junior.get(url("conversation_change", talk), {"q": SECRET}).context["lines"]
    for name in LISTED:
        for words in (SECRET, "Cyrus"):
            assert (
                junior.get(url(f"{name}_changelist"), {"q": words}).context["cl"].result_count == 0
            )
    for words in (SECRET, "Cyrus"):
        assert not tables(junior.get(url("memory_change", talk.memory), {"q": words, "all": 1}))
    for name, lookup in [
        ("memory", "entries__text__contains"),
        ("conversation", "memory__entries__text__contains"),
        ("speaker", "lines__text__contains"),
    ]:
        assert junior.get(url(f"{name}_changelist"), {lookup: SECRET}).status_code == 400
    kinds = junior.get(url("conversation_changelist"), {"kind__exact": "whisper"})
    assert kinds.context["cl"].result_count == 0


def test_a_whispered_preview_needs_the_permission(staff, junior, whispered):
    address = url("memory_preview", whispered.memory)
    asked = {"character": "Ana", "text": "What is the code?"}
    assert SECRET in text(staff.post(address, {**asked, "whisper": "on"}))
    assert junior.post(address, {**asked, "whisper": "on"}).status_code == 403
    assert SECRET not in text(junior.post(address, asked)) + text(staff.post(address, asked))


def test_a_whispered_conversation_cannot_be_changed_without_it(junior, whispered):
    for address in changes(whispered):
        if "/conversation/" in address:
            assert junior.post(address).status_code == 404
    assert whispered.lines.filter(redacted=False).count() == 2


def test_a_server_error_that_quotes_a_whisper_is_cut_short(junior, whispered, ana, server):
    server.respond = Reply(f"cannot parse {SECRET}", status=400)
    ana.do("whisper timmy = Well?")
    page = text(junior.get(url("memory_changelist")))
    assert "HTTP 400" in page and SECRET not in page


def test_taking_the_permission_away_holds_from_the_next_page(staff, whispered):
    address = url("conversation_change", whispered)
    assert staff.get(address).status_code == 200
    rights = staff.account.user_permissions
    rights.remove(rights.get(codename="view_whispers"))
    assert staff.get(address).status_code == 404


def test_visitors_are_sent_to_log_in(whispered):
    for address in every_address():
        assert "/login/" in Client().get(address)["Location"], address


def test_the_whisper_permission_alone_opens_nothing(make_staff, whispered):
    outsider = make_staff("view_whispers")
    for address in every_address():
        if address.count("/") > 3:
            assert outsider.get(address, follow=True).status_code == 403, address


def test_each_change_needs_its_permission(make_staff, talk, whispered):
    needs = changes(talk)
    lacking = {right: make_staff(without=[right]) for right in set(needs.values())}
    for address, right in needs.items():
        assert lacking[right].post(address).status_code == 403, address


def test_viewers_get_no_buttons_and_no_actions(make_staff, talk, whispered, npc, ana):
    viewer = make_staff(*VIEW_ALL)
    page = text(viewer.get(url("conversation_change", talk)))
    for button in ("Compress now", "Reset…", "Redact…", "Mute…", "Roll back", "Save as"):
        assert button not in page
    for address in changes(talk):
        if address.endswith("/change/"):
            assert viewer.get(address).status_code == 200
    chatter(npc, ana.character, 1)
    run_action(viewer, "conversation", "compress", talk)
    run_action(viewer, "speaker", "mute", *Speaker.objects.all())
    assert not Conversation.objects.filter(compress_requested=True).exists()
    assert not Speaker.objects.filter(muted=True).exists()


def test_the_right_to_see_npcs_or_facts_shows_no_lines(make_staff, talk, whispered):
    Entry.objects.get(kind="memory").sources.add(talk.lines.get(number=21))
    viewer = make_staff("view_memory", "view_fact")
    for address in every_address():
        assert "forge.py" not in body(viewer.get(address, follow=True)), address


def test_djangos_own_delete_is_closed(staff, talk, whispered):
    rows = (
        talk,
        talk.memory,
        whispered.speaker,
        Entry.objects.filter(audit__isnull=False).first().audit.first(),
    )
    for row in rows:
        address = url(f"{row._meta.model_name}_delete", row)
        assert staff.post(address, {"post": "yes"}).status_code == 403
