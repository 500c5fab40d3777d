"""Playing a character inside the test process."""

from evennia.commands.default.cmdset_character import CharacterCmdSet
from evennia.utils.ansi import parse_ansi

from timmy_contrib import TimmyCmdSet, llm
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import script


class Player:
    """`do` runs a command and returns what it put on the screen; `screen` holds everything."""

    def __init__(self, character):
        self.character = character
        self.raw = []
        character.cmdset.add_default(CharacterCmdSet, persistent=False)
        character.cmdset.add(TimmyCmdSet)
        character.msg = self._receive

    def _receive(self, text=None, **_):
        self.raw.append(str(text[0] if isinstance(text, tuple) else text))

    @property
    def screen(self):
        return self._shown(self.raw)

    def do(self, command):
        before = len(self.raw)
        self.character.execute_cmd(command)
        return self._shown(self.raw[before:])

    @staticmethod
    def _shown(messages):
        return "\n".join(parse_ansi(message, strip_ansi=True) for message in messages)


def tick():
    """One tick of the Script."""
    script.start_due_upkeep()


def chatter(npc, character, turns, about="the north road", start=0):
    for turn in range(start, start + turns):
        npc.memory.record(character, f"Wagon {turn} carried barley along {about} to the mill.")
        npc.memory.record(npc, f"That makes load {turn} this season.")


def is_summary_request(request):
    return "New lines:" in request["messages"][-1]["content"]


def forget_process_state():
    """Ids come round again after a rollback, and would find the last test's leavings."""
    llm.reset()
    runtime.reset()
