"""Settings for a group of NPCs, kept in the database so that staff can tune them live.

One that is defined in code needs no row. A row of the same name holds what staff changed in it.
"""

from dataclasses import fields, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from .. import conf
from ..agent.config import SCOPES, STRATEGIES, NpcConfig
from ..agent.config_rules import pointless_values
from ..agent.profiles import CodeProfile

# An empty field inherits from settings, so "off" needs a value of its own.
_ZERO_IS_OFF = ("summary_threshold", "lines_per_minute")


def _count(help_text: str) -> Any:
    return models.PositiveIntegerField(null=True, blank=True, help_text=help_text)


def _switch(help_text: str) -> Any:
    return models.BooleanField(null=True, blank=True, help_text=help_text)


class Profile(models.Model):
    name = models.CharField(max_length=80, unique=True)
    is_default = models.BooleanField(
        "default", default=False, help_text="Used by every NPC that has no profile."
    )
    persona = models.TextField(
        blank=True, help_text="Who the NPC is. An NPC's own db.persona overrides it."
    )
    scope = models.CharField(
        max_length=20,
        blank=True,
        choices=[(scope, scope) for scope in SCOPES],
        help_text="One conversation for everyone who speaks aloud, or one for each player.",
    )
    strategy = models.CharField(
        max_length=20,
        blank=True,
        choices=[(strategy, strategy) for strategy in STRATEGIES],
        help_text="Summarize old lines, leave them out when the prompt is full, "
        "or show only the recent ones. None of these deletes a line.",
    )
    compress_at = models.FloatField(
        null=True,
        blank=True,
        help_text="Compress when this share of the prompt is used, e.g. 0.75.",
    )
    summary_threshold = _count(
        "Also compress at this many messages older than the recent ones: at least 10, or 0 for off."
    )
    recent_messages = _count("Kept word for word by a compression; the size of sliding_window.")
    summary_tokens = _count("The longest that the summary may be.")
    working_memory_tokens = _count("How much working memory goes into a prompt.")
    generation_reserve = _count("Kept free for the model's answer; shrinks in a window under 8192.")
    reply_tokens = _count("The longest that a spoken reply may be.")
    recall_tokens = _count("For old lines that bear on the new one; 0 turns recall off.")
    recall_cutoff = models.FloatField(
        null=True,
        blank=True,
        help_text="From 0 to 1. Higher recalls fewer lines; 0 fills the recall tokens.",
    )
    fact_tokens = _count("For long-term facts.")
    lore_tokens = _count("For lore that is pinned or bears on the new line.")
    hearsay_tokens = _count("For what other NPCs in its gossip circles have told it.")
    sight_tokens = _count("For the room, who is in it and what the NPC carries; 0 for none.")
    conversation_seconds = _count(
        "For this long after an exchange, that player need not name the NPC; 0 for off."
    )
    initiative_seconds = _count("The least time between two greetings or reactions to one player.")
    notice_actions = _switch("Answer gifts, and poses that involve it.")
    disguises = _switch("With rpsystem, take a masked character for a stranger.")
    know_time = _switch("Know the date, and how long ago things were said.")
    greet_arrivals = _switch("Greet players who come in.")
    poses = _switch("Show the actions in a reply as a pose.")
    regard = _switch("Keep a standing toward each player.")
    take_instructions = _switch("Note how players ask to be treated from now on.")
    temperature = models.FloatField(
        null=True, blank=True, help_text="From 0 to 2. Small models stay truer at low values."
    )
    lines_per_minute = _count("For each account; 0 for no limit.")
    long_term_memory = _switch("Learn lasting facts in the background.")
    extra_kinds = models.JSONField(
        default=dict, blank=True, help_text="Your own kinds of working memory, with their meaning."
    )
    tools = models.JSONField(default=list, blank=True, help_text="What the NPC may do.")
    max_steps = _count("The most tool calls for one reply.")
    endpoints = models.JSONField(
        default=list,
        blank=True,
        help_text="Which of the endpoints in settings to use; none for all.",
    )

    def __str__(self) -> str:
        return self.name

    @property
    def base(self) -> CodeProfile:
        """What its empty fields inherit: the profile of its name in code, or else the settings."""
        return conf.profiles().get(self.name) or CodeProfile(conf.npc_defaults())

    @property
    def own_persona(self) -> str:
        """Empty if it leaves the persona to the settings."""
        return str(
            self.persona or (self.base.config.persona if "persona" in self.base.keys else "")
        )

    @property
    def endpoint_names(self) -> tuple[str, ...]:
        return tuple(self.endpoints or self.base.endpoints)

    def field_values(self) -> dict[str, Any]:
        """For a copy under another name, which would inherit nothing from code."""
        config = self.config()
        values = {each.name: getattr(self, each.name) for each in self._meta.fields}
        for name in self.base.keys & values.keys():
            value = getattr(config, name)
            values[name] = 0 if value is None else value
        del values["id"]
        return values | {"endpoints": list(self.endpoint_names)}

    def config(self) -> NpcConfig:
        # A profile has no field for WORDING.
        given = {field.name: getattr(self, field.name, None) for field in fields(NpcConfig)}
        overrides = {name: v for name, v in given.items() if v not in (None, "", [], {})}
        overrides.update({name: None for name in _ZERO_IS_OFF if given[name] == 0})
        overrides["extra_kinds"] = {**self.base.config.extra_kinds, **self.extra_kinds}
        return replace(self.base.config, **overrides)

    def clean(self) -> None:
        faults = conf.profile_problems(self.config(), self.endpoint_names)
        faults = faults or pointless_values(
            self.config(), window=conf.claimed_window(self.endpoint_names)
        )
        if self.is_default and Profile.objects.filter(is_default=True).exclude(pk=self.pk).exists():
            faults["is_default"] = "is already set on another profile"
        if faults:
            raise ValidationError({name: f"This {reason}." for name, reason in faults.items()})
