import re

import pytest
from evennia.commands.cmdset import CmdSet

from tests.support.players import chatter, tick
from timmy_contrib import CmdHistory, CmdRecall, CmdTalk
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import Entry, SavedPrompt


def test_recall_shows_working_memory_and_a_true_gauge(npc, ana, server):
    said = "My goal is to fix the mill. src/mill.py gives KeyError: 'flour'"
    server.read.says[said] = "goal: fix the mill"
    ana.do(f"talk {said}")
    assert npc.memory.catch_up()
    shown = ana.do("recall")
    assert all(part in shown for part in ("Goal:", "fix the mill", "src/mill.py", "KeyError"))
    chatter(npc, ana.character, 20)
    percent, used = map(int, re.search(r"(\d+)%, (\d+) of 6192", ana.do("recall")).groups())
    ana.do("talk hi")
    assert percent == used * 100 // 6192
    assert used == pytest.approx(SavedPrompt.objects.latest("pk").tokens, abs=30)


def test_history_pages_through_every_line_once(npc, ana, server):
    server.respond = "Wagons carried barley to the mill."
    chatter(npc, ana.character, 33)
    tick()
    pages = [ana.do(f"history timmy {number}") for number in range(1, 6)]
    assert pages[0].index("Summary") < pages[0].index("Recent turns")
    assert (
        "history timmy 2" in pages[0] and "For older" not in pages[3] and "no further" in pages[4]
    )
    wagons = re.findall(r"^  Ana: Wagon (\d+)", "\n".join(reversed(pages)), re.MULTILINE)
    assert wagons == [str(number) for number in range(33)]


def test_screens_fit_78_columns(npc, ana):
    ana.do(f"talk Open {'deep/' * 30}x.py and then {'wander about ' * 30}")
    ana.do(f"talk {'这是很长的一句话' * 20}")
    for command in ("recall", "history", "history/search wander"):
        rows = ana.do(command).splitlines()
        assert max(len(row) + len(re.findall("[\u4e00-\u9fff]", row)) for row in rows) <= 78


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("talk", "Usage: talk <npc> = <text>"),
        ("talk timmy =", "Usage"),
        ("talk |rnobody = hi", "nobody called |rnobody"),
        ("talk /etc/hosts is broken", 'You say, "/etc/hosts is broken"'),
        ("talk timmy = x = 3", 'You say, "x = 3"'),
        ("talk why is x = 3?", "nobody called why is x here. See help talk."),
        ("recall", "Nothing noted yet."),
        ("recall/bogus", "There is no /bogus"),
        ("recall/forget", "nothing of yours"),
        ("history", "Nothing has been said yet."),
        ("history 0", "Pages start at 1."),
        ("history 999999999", "no further"),
        ("history/search", "Usage: history/search"),
        ('history/search " OR * NEAR(', "Nothing that you may read"),
        ("history/recent", "None has ended yet."),
    ],
)
def test_odd_input_gets_a_clear_answer(npc, ana, command, expected):
    assert expected in ana.do(command)


def test_without_an_npc(ana):
    assert ana.do("recall") == "There is nobody here to talk with."


def test_commands_have_help_and_can_be_renamed_and_locked(npc, ana):
    assert all("Usage:" in command.__doc__ for command in (CmdTalk, CmdRecall, CmdHistory))

    class Own(CmdSet):
        key, priority = "own", 5

        def at_cmdset_creation(self):
            self.add(CmdRecall(key="mind"))
            self.add(CmdHistory(locks="cmd:false()"))

    ana.character.cmdset.add(Own)
    assert "working memory" in ana.do("mind")
    assert "not available" in ana.do("history")


def test_recall_lists_every_one_of_many_facts_once(npc, ana):
    ana.do("talk hello")
    ctx = context_for(npc, ana.character)
    for number in range(250):
        Entry.objects.create(memory=ctx.memory, about=ctx.speaker, kind="user", text=f"<{number}>")
    shown = ana.do("recall")
    assert sorted(map(int, re.findall(r"<(\d+)>", shown))) == list(range(250))
    assert shown.count("knows about you") == 1
