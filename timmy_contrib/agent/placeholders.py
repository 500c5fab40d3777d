"""The placeholders of character cards: {{char}} or <BOT>, and {{user}} or <USER>."""

import re
from dataclasses import replace

from ..text.text import Counter
from .lines import Role, speech
from .lore import LoreHit
from .snapshot import Snapshot, Writer

_PLACEHOLDER = re.compile(r"\{\{ ?(?:char|(user)) ?\}\}|<(?:bot|char|(user))>", re.IGNORECASE)


def fill_names(text: str, *, npc: str, player: str) -> str:
    """In one pass, so that a placeholder in a name stays text."""
    return _PLACEHOLDER.sub(lambda found: player if found.lastindex else npc, text)


def with_names(snapshot: Snapshot) -> Snapshot:
    """Fills in what builders wrote, and never what players said."""
    npc, anyone = speech(snapshot.npc_name), snapshot.config.words.anyone
    lines = [*snapshot.turns, *filter(None, [snapshot.line])]
    names = {line.speaker: speech(line.name) for line in lines if line.role is Role.PLAYER}
    speaker = names.get(snapshot.speaker, anyone)

    def filled(write: Writer | None) -> Writer | None:
        if write is None:
            return None

        def write_filled(*, max_tokens: int, count: Counter) -> str:
            def named(text: str) -> str:
                return fill_names(text, npc=npc, player=speaker)

            return named(write(max_tokens=max_tokens, count=lambda text: count(named(text))))

        return write_filled

    # While players take turns, a name in the persona would have the server reread every prompt.
    persona = fill_names(
        snapshot.config.persona, npc=npc, player=speaker if len(names) == 1 else anyone
    )

    def in_hit(hit: LoreHit) -> LoreHit:
        entry = hit.entry
        subject, text = (
            fill_names(x, npc=npc, player=speaker) for x in (entry.subject, entry.text)
        )
        return replace(hit, entry=replace(entry, subject=subject, text=text))

    return replace(
        snapshot,
        config=replace(snapshot.config, persona=persona),
        # Under a player's name, an example would pass for something that they said.
        examples=fill_names(snapshot.examples, npc=npc, player=anyone),
        lore=list(map(in_hit, snapshot.lore)),
        pinned_lore=filled(snapshot.pinned_lore),
    )
