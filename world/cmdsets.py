from evennia.commands.default import cmdset_character

from timmy_contrib import TimmyCmdSet


class CharacterCmdSet(cmdset_character.CharacterCmdSet):
    def at_cmdset_creation(self) -> None:
        super().at_cmdset_creation()
        self.add(TimmyCmdSet)
