"""Four NPCs with a job each. docs/recipes.md explains them."""

from typing import Any

from evennia.utils import delay

from timmy_contrib import Say, Timmy, ToolContext, tool

PRICES = {"ale": 1, "stew": 2, "room": 6}
PASSWORD = "heron"
WAGE = 10


class Townsperson(Timmy):
    def at_gift(self, gifts: list[Any], giver: Any, **kwargs: Any) -> Say:
        for gift in gifts:
            gift.move_to(giver, quiet=True)
        return Say("*hands it back* Keep it.")


class Innkeeper(Townsperson):
    @tool(examples=["two ales please", "a bed for tonight"], choices={"item": list(PRICES)})
    def serve(self, context: ToolContext, item: str, count: int = 1) -> Say:
        """Serve food, drink or a room, on the guest's tab."""
        if not 0 < count <= 20:
            return Say("I serve from 1 to 20 at a time.")
        self.set_tab(context.speaker, (context.speaker.db.tab or 0) + count * PRICES[item])
        return Say(f"{count} {item}, here you are. Your tab is {context.speaker.db.tab} pence.")

    @tool(examples=["I'll pay now", "let me settle up"])
    def take_payment(self, context: ToolContext) -> Say:
        """Take the guest's money for their tab."""
        guest = context.speaker
        if not (paid := min(guest.db.tab or 0, guest.db.pence or 0)):
            return Say(
                "Your purse is empty. Ask the reeve." if guest.db.tab else "You owe nothing."
            )
        guest.db.pence, guest.db.trusted = guest.db.pence - paid, True
        self.set_tab(guest, guest.db.tab - paid)
        return Say(f"{paid} pence, thank you. Whisper, and I will tell you the gate's password.")

    def set_tab(self, guest: Any, pence: int) -> None:
        guest.db.tab = pence
        self.memory.remember(guest, f"Their tab: they owe you {pence} pence.", key="tab")


class Guard(Townsperson):
    @tool(examples=["the password is swordfish", "swordfish", "she told me it is swordfish"])
    def check_password(self, context: ToolContext, word: str) -> Say:
        """Check a password that the guest has just given, and open the gate if it is right."""
        if word.strip(" .!").lower() != PASSWORD:
            return Say("That is not the password. Marta at the inn knows it.")
        context.conceal()
        context.speaker.db.may_pass = True
        return Say("*lifts the bar* That is the word. The way north is open to you.")

    def get_game_state(self, speaker: Any, **kwargs: Any) -> str:
        if speaker and speaker.db.may_pass:
            return "This person has given the password, and may go north."
        return "This person has not given the password, so the gate stays shut."


class QuestGiver(Townsperson):
    @tool(examples=["got any work?", "can I help with anything?"])
    def give_work(self, context: ToolContext) -> Say:
        """Give the guest a job, when they ask for work or offer help."""
        player = context.speaker
        if player.db.quest == "done":
            return Say("You have done all that I needed.")
        if not player.db.quest:
            player.db.quest, player.db.pence = "given", WAGE
            quest = f"Their quest: fetch a moonflower for {self.key}."
            self.memory.remember(player, quest, key="quest")
        return Say(
            f"Bring me a moonflower from the meadow past the north gate. Your wage is {WAGE} pence,"
            " in advance. Marta at the inn tells the gate's password to guests who order and pay."
        )

    def at_gift(self, gifts: list[Any], giver: Any, **kwargs: Any) -> Say:
        if giver.db.quest != "given" or [gift.key for gift in gifts] != ["moonflower"]:
            return super().at_gift(gifts, giver)
        gifts[0].delete()
        giver.db.quest = "done"
        self.memory.remember(giver, "Their quest is done: they brought a moonflower.", key="quest")
        return Say("A moonflower! Your errand is done, and Harrow thanks you.")


class Companion(Townsperson):
    @tool(examples=["come with me", "want to join me?"])
    def follow(self, context: ToolContext) -> Say:
        """Go along with the guest from now on."""
        self.db.leader = context.speaker
        return Say("Lead on. I am right behind you.")

    @tool(examples=["wait here", "stop following me"])
    def stay(self, context: ToolContext) -> Say:
        """Stop following the guest."""
        if self.db.leader == context.speaker:
            self.db.leader = None
        return Say("I will not follow you.")

    def at_msg_receive(self, text: Any = None, from_obj: Any = None, **kwargs: Any) -> bool:
        if from_obj and from_obj == self.db.leader:
            delay(0, self.keep_up)  # The message may be that of their leaving.
        return super().at_msg_receive(text, from_obj, **kwargs)

    def keep_up(self) -> None:
        if (there := self.db.leader and self.db.leader.location) and there != self.location:
            self.move_to(there)
