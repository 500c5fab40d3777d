"""The profile form, from its fields to the next line that an NPC hears."""

import pytest

from tests.admin.pages import body, filled_in, panel, submit, text, url
from tests.support.model_server import ScriptedServer
from tests.support.players import chatter
from tests.support.talk import text_of
from timmy_contrib.admin.profiles import ProfileAdmin
from timmy_contrib.memory.context import context_for, memory_of
from timmy_contrib.models import Conversation, Memory, Profile


@pytest.fixture
def add(staff, npc):
    """Timmy has not been spoken to, and can be chosen all the same."""

    def post(**fields):
        chosen = {"name": "Smiths", "npcs": [Memory.objects.get(npc=npc).pk]}
        return submit(staff, url("profile_add"), **{**chosen, **fields})

    return post


def test_every_field_is_in_a_group_and_explained(staff, server):
    grouped = {name for _, group in ProfileAdmin.fieldsets for name in group["fields"]}
    assert grouped == {field.name for field in Profile._meta.fields} - {"id"} | {"npcs"}
    fields = staff.get(url("profile_add")).context["adminform"].form.fields
    assert [name for name, field in fields.items() if not field.help_text] == ["name"]


def test_a_profile_is_live_on_the_next_line(staff, add, npc, ana, server):
    add(persona="You are a gruff smith.")
    chatter(npc, ana.character, 3)
    ana.do("talk timmy = hello")
    assert "gruff smith" in text_of(server.requests[-1])
    address = url("profile_change", Profile.objects.get())
    changes = {"strategy": "sliding_window", "recent_messages": 2, "reply_tokens": 40}
    submit(staff, address, persona="You are a merry baker.", recall_tokens=0, **changes)
    ana.do("talk timmy = hello")
    sent = server.requests[-1]
    assert "merry baker" in text_of(sent) and "Wagon" not in text_of(sent)
    submit(staff, address, npcs=[])
    ana.do("talk timmy = hello")
    assert "merry baker" not in text_of(server.requests[-1])


def test_a_name_alone_inherits_everything(add):
    add()
    assert Profile.objects.get().config() == Profile().config()


def test_an_npcs_own_page_assigns_a_profile_too(staff, npc, ana):
    profile = Profile.objects.create(name="Crowds", scope="player")
    submit(staff, url("memory_change", Memory.objects.get()), profile=profile.pk)
    ana.do("talk timmy = hello")
    assert Conversation.objects.get(last_number=2).kind == "player"


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("summary_threshold", 9, "at least 10"),
        ("compress_at", 75, "from 0.01 to 1"),
        ("compress_at", "nan", "Enter a number"),
        ("recent_messages", 0, "at least 1"),
        ("recent_messages", -1, "greater than or equal to 0"),
        ("recent_messages", 10**30, "less than or equal to"),
        ("reply_tokens", 2001, "within the generation reserve of 2000"),
        ("generation_reserve", 8000, "leaves too little for the prompt"),
        ("recall_tokens", 7000, "leaves 6192 for the whole prompt"),
        pytest.param("persona", "A long tale. " * 3000, "is too large", id="persona"),
        ("lore_tokens", 999999, "leaves 6192 for the whole prompt"),
        ("hearsay_tokens", 7000, "leaves 6192 for the whole prompt"),
        ("sight_tokens", 7000, "leaves 6192 for the whole prompt"),
        ("extra_kinds", "fact: what is so", "cannot have a kind named 'fact'"),
        ("extra_kinds", "Promises: what is sworn", "cannot have a kind named 'Promises'"),
        ("strategy", "forget", "valid choice"),
        ("endpoints", "elsewhere", "valid choice"),
        ("tools", "teleport", "valid choice"),
        ("extra_kinds", "debts", 'Line 1 must read like "debts: who owes what"'),
        ("extra_kinds", "debts:", "must say what belongs under 'debts'"),
        ("extra_kinds", "goal: an aim", "cannot have a kind named 'goal'"),
        ("extra_kinds", "debts: a\n\ndebts: b", "Line 3 repeats"),
        ("extra_kinds", '{"debts": ', "not valid JSON"),
    ],
)
def test_an_impossible_value_is_refused_with_the_reason(add, field, value, reason):
    page = add(**{field: value})
    assert reason in " ".join(page.context["adminform"].form.errors[field])
    assert filled_in(body(page))["name"] == ["Smiths"] and not Profile.objects.exists()


def test_there_is_only_one_default(add):
    add(is_default="on")
    assert "already set on another" in text(add(name="Bakers", is_default="on"))


def test_own_kinds_of_working_memory(staff, add, npc, ana):
    add(extra_kinds="debts: who owes what\r\nquests: tasks: given or taken")
    profile = Profile.objects.get()
    assert profile.extra_kinds == {"debts": "who owes what", "quests": "tasks: given or taken"}
    submit(staff, url("profile_change", profile))
    assert Profile.objects.get().extra_kinds == profile.extra_kinds
    ana.do("talk timmy = hello")
    address = url("conversation_change", Conversation.objects.get())
    assert 'name="notes-quests"' in panel(staff.get(address), "memory")
    submit(staff, address, **{"notes-debts": "Ana owes 40 gold"})
    assert "Debts: Ana owes 40 gold" in text_of(npc.memory.preview(ana.character, "hello"))
    assert "Ana owes 40 gold" in ana.do("recall")


def test_it_chooses_among_the_endpoints_in_settings(staff, add, ana, server, configure):
    with ScriptedServer("From the cellar.") as other:
        configure(ENDPOINTS=[server.endpoint(), other.endpoint(name="cellar", context_window=4096)])
        add(endpoints=["cellar"])
        assert "From the cellar." in ana.do("talk timmy = hello")
    address = url("profile_change", Profile.objects.get())
    assert "A window of 4,096 tokens" in text(staff.get(address))
    configure(ENDPOINTS=[server.endpoint()])
    assert "cellar: no longer in settings" in text(staff.get(address))
    assert "names no endpoint in settings: cellar" in text(submit(staff, address))


def test_the_budget_follows_values_that_are_not_saved(staff, make_staff, server):
    address = url("profile_budget")
    assert "leaves 6,192 for the prompt" in text(staff.post(address, {}))
    page = text(staff.post(address, {"generation_reserve": 1192, "compress_at": 0.5}))
    assert "leaves 7,000 for the prompt" in page and "reaches 3,500 tokens" in page
    assert "at least 10" in text(staff.post(address, {"summary_threshold": 3}))
    assert make_staff("view_profile").post(address, {}).status_code == 403
    assert not Profile.objects.exists()


def test_deleting_a_profile_leaves_its_npcs(staff, add):
    add()
    staff.post(url("profile_delete", Profile.objects.get()), {"post": "yes"})
    assert Memory.objects.get().profile is None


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


def test_extra_kinds_add_to_those_that_are_inherited(staff, npc, configure):
    configure(PROFILES={"inn": {"BASED_ON": "roleplay", "EXTRA_KINDS": {"rooms": "who sleeps"}}})
    npc.db.timmy_profile = "inn"
    submit(staff, url("profile_add") + "?name=inn", extra_kinds="tabs: drinks\ndebts: gold owed")
    kinds = context_for(npc, None).config.extra_kinds
    assert set(kinds) == {"debts", "vows", "rooms", "tabs"} and kinds["debts"] == "gold owed"


def test_a_profile_that_an_attribute_names_is_shown_and_followed(staff, npc, make_npc):
    profile, npc.db.timmy_profile = Profile.objects.create(name="Smiths"), "Smiths"
    make_npc("Marta").db.timmy_profile = "Smits"
    overview = text(staff.get(url("memory_changelist")))
    assert f"{memory_of(npc)} Smiths" in overview and "no profile is called Smits" in overview
    address = url("profile_change", profile)
    assert filled_in(body(staff.get(address)))["npcs"] == [str(memory_of(npc).pk)]
    assert "prototypes" in text(submit(staff, address, name="Forgers"))
    assert npc.db.timmy_profile == "Forgers" and context_for(npc, None).profile == profile
    submit(staff, address, npcs=[])
    assert context_for(npc, None).profile is None


def test_a_profile_refuses_an_npc_that_is_gone(staff, npc):
    profile, own = Profile.objects.create(name="Smiths"), memory_of(npc).pk
    page = submit(staff, url("profile_change", profile), npcs=[own, own + 1])
    assert "not one of the available choices" in body(page) and not profile.memories.exists()
