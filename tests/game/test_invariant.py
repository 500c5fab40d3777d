"""After any sequence of talk and moderation, with the default settings:

- nothing withdrawn is shown as current in a prompt, a player's screen, an Attribute or gossip;
- nothing erased is anywhere in the database;
- and nobody else has lost anything.

Each thing that is said has a word of its own, and the model repeats such words at random, to
anyone. TIMMY_SEQUENCES=0:2000 runs more seeds, and TIMMY_STEPS=8 shorter sequences.
"""

import os
import random
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pytest
from django.utils import timezone

from tests.support.players import is_summary_request, tick
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from tests.support.traces import tables
from timmy_contrib import files
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import script
from timmy_contrib.game.handler import preview_prompt
from timmy_contrib.memory import erasure, facts
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import ArchivedLine, Checkpoint, Entry, SavedPrompt

SEEDS = range(*map(int, os.environ.get("TIMMY_SEQUENCES", "0:20").split(":")))
STEPS = int(os.environ.get("TIMMY_STEPS", "24"))
WORD = re.compile(r"Zq[a-z]{6}")

# What a player says, and how the reader and the summariser word it.
HOME = ("I live in {word}.", "fact: {name} lives in {word} (home)", "{name} lives in {word}.")
MOVE = ("Now I live in {word}.", "fact: {name} lives in {word} (home)", "{name} lives in {word}.")
HORSE = ("My horse is {word}.", "fact: {name}'s horse is {word}", "{name}'s horse is {word}.")
DECISION = ("We will use {word}.", "decision: use {word}", "")
GOAL = ("I need to find {word}.", "goal: find {word}", "")
REMARK = ("The ferry {word} sank.", "chat", "The ferry {word} sank.")
TOLD = (HOME, HOME, HORSE, DECISION, GOAL, REMARK)
QUESTION = "Who lives where, who has a horse, and which ferry sank?"


@dataclass(eq=False)
class Claim:
    word: str
    form: tuple | None  # None for staff's wording
    player: Any
    npc: Any
    whisper: bool = False
    rewords: "Claim | None" = None
    moved_to: "Claim | None" = None
    fate: str = ""  # "corrected", "redacted" or "erased"

    @property
    def origin(self):
        return self.rewords.origin if self.rewords else self

    @property
    def is_gone(self):
        return self.origin.fate in ("redacted", "erased")

    @property
    def is_withdrawn(self):
        return self.is_gone or bool(self.fate)

    @property
    def is_outdated(self):
        later = self.moved_to
        return bool(later) and (not later.is_gone or later.is_outdated)


class Reader(ScriptedReader):
    def __init__(self, town):
        super().__init__()
        self.town = town

    def is_ended(self, entry, text):
        claim = self.town.claims.get("".join(WORD.findall(text)[:1]))
        held = (self.town.claims[word] for word in WORD.findall(entry))
        return claim and "Now I" in text and any(each.moved_to is claim for each in held)

    def notes_on(self, name, text):
        claim = self.town.claims.get("".join(WORD.findall(text)[:1]))
        if claim and claim.form and text == claim.form[0].format(word=claim.word):
            return claim.form[1].format(word=claim.word, name=name)
        return "chat"


class Town:
    """Two NPCs who gossip, two players, and one of staff."""

    def __init__(self, seed, npcs, players, staff, folder):
        self.chance, self.npcs, self.players, self.staff = random.Random(seed), npcs, players, staff
        self.folder, self.now = folder, timezone.now()
        self.claims, self.former_names, self.log = {}, [], []

    # The model

    def respond(self, request):
        if not is_summary_request(request):
            words = sorted(set(WORD.findall(text_of(request))))
            repeated = self.chance.sample(words, min(len(words), self.chance.randrange(3)))
            return f"I heard {' and '.join(repeated)}." if repeated else "Very well."
        rows = re.findall(r"^\[\d+\] (\w+): (.*)", request["messages"][-1]["content"], re.MULTILINE)
        told = [
            f"{name} heard {word}." if text.startswith("I heard") else self._retold(name, word)
            for name, text in rows
            for word in WORD.findall(text)[:1]
        ]
        return " ".join(self.chance.sample(told, min(len(told), 3))) or "Nothing."

    def _retold(self, name, word):
        return self.claims[word].form[2].format(name=name, word=word)

    # What can happen

    def say(self, *, whisper=False, form=None, player=None, npc=None):
        npc = npc or self.chance.choices(self.npcs, (4, 1))[0]
        player = player or self.chance.choice(self.players)
        claim = self._claim(form or self.chance.choice(TOLD), player, npc, whisper=whisper)
        text = claim.form[0].format(word=claim.word)
        player.do(f"{'whisper' if whisper else 'talk'} {npc.key} = {text}")
        return claim

    def whisper(self):
        self.say(whisper=True)

    def ask(self):
        verb, npc = self.chance.choice(("talk", "whisper")), self.chance.choice(self.npcs)
        self.chance.choice(self.players).do(f"{verb} {npc.key} = {QUESTION}")

    def move(self):
        """A later line ends a fact. Only a player's latest home is asked about."""
        self.catch_up()
        homes = [c for c in self._live() if c.form in (HOME, MOVE) and not c.is_outdated]
        if old := self._any(list({(c.player, c.npc): c for c in homes}.values())):
            old.moved_to = self.say(whisper=old.whisper, form=MOVE, player=old.player, npc=old.npc)
            self.catch_up()

    def compress(self):
        self.staff.do("timmy/compress Timmy")
        tick()

    def wait(self):
        self.now += timedelta(days=1)
        tick()

    def correct(self):
        if fact := self._any_fact():
            old = self.claims[WORD.search(fact.text)[0]]
            facts.edit(fact, text=fact.rendered.replace(old.word, self._reword(old)))

    def retire(self):
        if fact := self._any_fact():
            self.claims[WORD.search(fact.text)[0]].fate = "corrected"
            self.staff.do(f"timmy/facts/remove #{fact.memory.npc_id} = {fact.pk}")

    def edit_summary(self):
        timmy = self.npcs[0]
        rows = [row for row in timmy.db.summary.splitlines() if " heard " not in row]
        if row := self._any([row for row in rows if WORD.search(row)]):
            old = self.claims[WORD.search(row)[0]]
            edited = row.replace(old.word, self._reword(old))
            timmy.db.summary = timmy.db.summary.replace(row, edited)

    def edit_note(self):
        notes = self.npcs[0].db.working_memory
        if note := self._any(list(notes["decisions"])):
            old = self.claims[WORD.search(note)[0]]
            reworded = note.replace(old.word, self._reword(old))
            notes["decisions"] = [reworded if each == note else each for each in notes["decisions"]]

    def redact(self):
        if claim := self._any([c for c in self.claims.values() if c.form and not c.is_gone]):
            line = ArchivedLine.objects.get(role="player", text__contains=claim.word)
            claim.fate = "redacted"
            erasure.redact(line)

    def forget(self):
        player, npc = self.chance.choice(self.players), self.chance.choices(self.npcs, (4, 1))[0]
        if "(yes/no)" in player.do(f"recall/forget {npc.key}"):
            player.do("yes")
        for claim in self.claims.values():
            if (claim.player, claim.npc) == (player, npc):
                claim.fate = "erased"

    def roll_back(self):
        self.staff.do(f"timmy/{self.chance.choice(('rollback', 'rollback', 'forward'))} Timmy")

    def rename(self):
        character = self.chance.choice(self.players).character
        self.former_names.append(character.key)
        self.staff.do(f"name #{character.pk} = {self._word('Ny')}")
        assert character.key not in self.former_names

    def reload(self):
        runtime.reset()
        for npc in self.npcs:
            npc.nattributes.clear()
        script.resume()

    def export_and_import(self):
        npc, path = self.chance.choice(self.npcs), self.folder / "memory.jsonl"
        path.write_text("".join(files.export_lines(memory_of(npc))), encoding="utf-8")
        files.import_memory(npc, files.read_file(path), replace=True)

    def catch_up(self):
        assert all(npc.memory.catch_up() for npc in self.npcs)

    TALK = (say, say, say, say, say, whisper, ask, ask, move, compress, compress, wait)
    TAKING_BACK = (correct, retire, edit_summary, edit_note, redact, forget)
    OTHERS = (roll_back, rename, reload, export_and_import)

    def play(self):
        for _ in range(6):
            self.say()
        for _ in range(STEPS):
            step = self.chance.choice((*self.TALK, *self.TAKING_BACK, *self.OTHERS))
            self.log.append(step.__name__)
            self.now += timedelta(seconds=20)
            before = self._holdings() if step in self.TAKING_BACK else None
            step(self)
            if step not in self.TALK:
                self.check_what_is_shown(self.chance.choice(self.players))
            if before:
                self.check_nothing_else_went(*before)
            if self.chance.random() < 0.6:
                tick()
        self.catch_up()
        for player in self.players:
            self.check_what_is_shown(player)
        self.check_all_else_is_known()
        self.check_the_database()

    # The invariant

    def check_what_is_shown(self, player):
        withdrawn = {word for word, claim in self.claims.items() if claim.is_withdrawn}
        outdated = {word for word, claim in self.claims.items() if claim.is_outdated}
        whispered = {w: c.player for w, c in self.claims.items() if c.origin.whisper}
        others = {word for word, whisperer in whispered.items() if whisperer is not player}
        for npc in self.npcs:
            is_whisper = self.chance.random() < 0.5
            prompt = preview_prompt(npc, player.character, QUESTION, whisper=is_whisper)
            parts = {part.name: part.text for part in prompt.parts}
            self._lacks(withdrawn | (others if is_whisper else set(whispered)), parts)
            # The turns show a line in its place, before the one that outdated it.
            turns, recalled = parts.pop("turns", ""), parts.pop("recalled lines", "").splitlines()
            parts["recalled"] = [row for row in recalled if not re.search("Outdated|I heard", row)]
            parts["attributes"] = npc.db.summary, npc.db.working_memory.deserialize()
            parts["screens"] = [player.do(f"{c} {npc.key}") for c in ("recall", "history/recent")]
            self._lacks(withdrawn | others, parts)
            self._lacks(outdated, re.sub(r"heard \w+", "", str(parts)))
            self._lacks(self.former_names, [parts, turns])
            commands = (
                f"history {npc.key}",
                f"history {npc.key} 2",
                f"history/search {npc.key}=Zq",
            )
            self._lacks(withdrawn | others, [player.do(command) for command in commands])

    def check_nothing_else_went(self, lines, entries, checkpoints, prompts):
        def is_spared(text):
            return not any(self.claims[word].is_withdrawn for word in WORD.findall(text))

        now = self._holdings()
        asked = {(at, number): text for at, number, _, text, _ in lines.values()}
        left = {(at, number) for at, number, *_ in now[0].values()}
        for pk, (at, number, answers, text, is_own) in lines.items():
            # A reply also goes with the line that it answers, if that is corrected or forgotten.
            if is_spared(text) and (not answers or (at, answers) in left) and not is_own():
                assert pk in now[0], (text, asked.get((at, answers)), number, self.log)
        for pk, (text, sources) in entries.items():
            if is_spared(text) and now[0].keys() >= sources:
                assert pk in now[1], (text, self.log)
        assert checkpoints <= now[2] and prompts & now[0].keys() <= now[3], self.log

    def check_all_else_is_known(self):
        for claim in self._live():
            player, npc = claim.player, claim.npc
            found = player.do(f"history/search {npc.key} = {claim.word}")
            assert claim.form[0].format(word=claim.word) in found, (claim.word, self.log)
            if claim.form in (HOME, MOVE, HORSE) and not claim.is_outdated:
                known = npc.memory.facts(player.character, whisper=claim.whisper)
                assert claim.word in str(known), (claim.word, self.log)

    def check_the_database(self):
        def words(fate):
            return [word.lower() for word, c in self.claims.items() if c.origin.fate == fate]

        self._lacks(words("erased"), tables())
        ArchivedLine.objects.filter(redacted=True).update(text="")  # which staff may still read
        self._lacks(words("redacted"), tables())

    # Helpers

    def _holdings(self):
        """What a withdrawal must leave alone, unless it is what is withdrawn."""
        for npc in self.npcs:
            npc.memory.notes(self.players[0].character)  # which takes in edits

        def is_own(line):
            return lambda: self.log[-1] == "forget" and not line.speaker.lines.exists()

        lines = {
            line.pk: (line.conversation_id, line.number, line.answers, line.text, is_own(line))
            for line in ArchivedLine.objects.shown().select_related("speaker")
        }
        rows = Entry.objects.current().prefetch_related("sources")
        entries = {e.pk: (e.text + str(e.details), {x.pk for x in e.sources.all()}) for e in rows}
        shared = Checkpoint.objects.filter(conversation__kind="shared")
        prompts = SavedPrompt.objects.values_list("reply", flat=True)
        return lines, entries, set(shared.values_list("pk", flat=True)), set(prompts)

    def _lacks(self, words, shown):
        text = str(shown)
        for word in words:
            assert word not in text, (text[max(0, text.find(word) - 300) :][:400], self.log)

    def _word(self, start):
        return start + "".join(self.chance.choices("bcdfgkmprtvw", k=6))

    def _claim(self, form, player, npc, **details):
        claim = Claim(self._word("Zq"), form, player, npc, **details)
        self.claims[claim.word] = claim
        return claim

    def _reword(self, old):
        old.fate = old.fate or "corrected"
        return self._claim(None, old.player, old.npc, rewords=old).word

    def _live(self):
        return [claim for claim in self.claims.values() if claim.form and not claim.fate]

    def _any(self, things):
        return self.chance.choice(things) if things else None

    def _any_fact(self):
        return self._any(list(Entry.objects.current().facts().order_by("pk")))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_invariant(seed, make_npc, make_player, ana, bo, server, tmp_path, monkeypatch):
    npcs = [
        make_npc(name, attributes=[("gossip_circles", ["town"])]) for name in ("Timmy", "Marta")
    ]
    town = Town(seed, npcs, [ana, bo], make_player("Ada", permissions=["Developer"]), tmp_path)
    server.respond, server.read = town.respond, Reader(town)
    monkeypatch.setattr(timezone, "now", lambda: town.now)
    if seed % 2:  # What is erased has to be hidden before it is deleted.
        monkeypatch.setattr(erasure, "_sweep_soon", lambda: None)

    town.play()
