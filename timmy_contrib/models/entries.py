"""All that an NPC remembers besides the lines themselves."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from ..agent import names
from ..agent.echoes import Source
from ..agent.facts import Audience, Kind, StoredFact
from ..agent.notes import Note
from ..agent.snapshot import State
from ..agent.summary.sections import SummaryEntry
from ..text.terms import terms
from .archive import ArchivedLine, Conversation, Memory, Speaker
from .erasure import ENTRY_NOT_ERASED, UnerasedManager

AUDIENCES = [(audience.value, audience.value) for audience in Audience]


class Part(models.TextChoices):
    NOTE = "note"  # of working memory
    SUMMARY = "summary"  # one sentence of it
    FACT = "fact"
    GAME_NOTE = "game_note"
    SITTING = "sitting"


class Author(models.TextChoices):
    PLAYER = "player"
    NPC = "npc"
    GAME = "game"
    STAFF = "staff"


class Status(models.TextChoices):
    CURRENT = "current"
    SUPERSEDED = "superseded"  # a later line ended it
    MERGED = "merged"
    REWORDED = "reworded"  # by staff, as the entry that replaced it
    RETIRED = "retired"


STATE = (Part.NOTE, Part.SUMMARY)  # a conversation's own, which its checkpoints list


def state_of(entries: Iterable["Entry"]) -> State:
    """In the order given."""
    entries = list(entries)
    return State(
        tuple(entry.as_note() for entry in entries if entry.part == Part.NOTE),
        tuple(entry.as_sentence() for entry in entries if entry.part == Part.SUMMARY),
    )


class EntryQuerySet(models.QuerySet):
    def current(self) -> "EntryQuerySet":
        # Django writes `shelved=False` as `NOT shelved`, for which SQLite uses no index.
        return self.filter(status=Status.CURRENT, shelved__in=[False])

    def facts(self) -> "EntryQuerySet":
        return self.filter(part=Part.FACT)

    def visible_to(self, reader: int, *, aloud: bool, per_player: bool = False) -> "EntryQuerySet":
        """What the speaker `reader` may be shown or told: the one rule for every entry.

        Args:
            aloud: Others hear it too, so nothing whispered is among it.
            per_player: The NPC keeps players apart, so others' claims are left out as well.
        """
        own = Q(about=reader, part__in=(Part.FACT, Part.GAME_NOTE, Part.SITTING))
        own |= Q(conversation__speaker=reader)
        shared = Q(part=Part.FACT, kind__in=[kind for kind in Kind if kind is not Kind.USER])
        shared &= Q(author=Author.STAFF) if per_player else Q()
        public = Q(audience=Audience.EVERYONE) & (shared | Q(part__in=STATE))
        heard = [Audience.EVERYONE, Audience.SPEAKER] if aloud else list(Audience)
        return self.current().filter(own | public, audience__in=heard)

    def named(self) -> "EntryQuerySet":
        """So that showing them takes no further query."""
        return self.annotate(about_name=models.F("about__name"))

    def plain(self) -> Iterator[StoredFact]:
        return (entry.as_fact() for entry in self.named())

    def state(self) -> State:
        return state_of(self.filter(part__in=STATE).named().order_by("position", "pk"))


class Entry(models.Model):
    """One thing that is remembered. Only an erasure of its sources, or of its player, deletes it.

    `kind` is a note's kind, a fact's `Kind`, or the heading of a summary's sentence. `key` is a
    fact's topic, or the key of a game note or sitting.
    """

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="entries", db_index=False)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, blank=True, related_name="entries", db_index=False
    )
    part = models.CharField(max_length=10, choices=Part.choices, default=Part.FACT)
    kind = models.CharField(max_length=255, blank=True)
    text = models.TextField()  # with players' ids for their names: show `rendered`
    key = models.CharField(max_length=255, blank=True)
    about = models.ForeignKey(
        Speaker, models.CASCADE, null=True, blank=True, related_name="entries"
    )
    author = models.CharField(max_length=10, choices=Author.choices, default=Author.PLAYER)
    audience = models.CharField(max_length=10, choices=AUDIENCES, default=Audience.EVERYONE.value)
    staff_edited = models.BooleanField(default=False)  # written or reworded by hand
    sources = models.ManyToManyField(ArchivedLine, blank=True, related_name="entries")
    said_at = models.DateTimeField(default=timezone.now)
    confirmed_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=10, choices=Status.choices, default=Status.CURRENT)
    replaced_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="replaces"
    )
    ended_by = models.ForeignKey(
        ArchivedLine, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    consolidation = models.ForeignKey(
        "Consolidation", models.SET_NULL, null=True, blank=True, related_name="facts"
    )
    # Out of room, or rolled back. It is no less true for that, so this is apart from `status`.
    shelved = models.BooleanField(default=False)

    position = models.PositiveIntegerField(default=0)  # within a summary
    # `lines`, the numbers of a note's or sentence's sources, which spares a turn the join;
    # a sentence's `lead`; a sitting's `tags`, `updated`, `first_number` and `last_number`.
    details = models.JSONField(default=dict, blank=True)
    terms = models.TextField(blank=True, editable=False)  # of a fact, each between spaces

    not_erased = ENTRY_NOT_ERASED
    objects = UnerasedManager.from_queryset(EntryQuerySet)()
    with_hidden = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        default_permissions = ()
        permissions = tuple(
            (f"{right}_fact", f"Can {right} fact") for right in ("view", "change", "add")
        )
        indexes = (
            models.Index(fields=["memory", "status", "shelved", "part"], name="timmy_entry_own"),
            models.Index(fields=["conversation", "shelved", "status"], name="timmy_entry_state"),
        )
        constraints = (
            models.UniqueConstraint(
                fields=["about", "key"],
                condition=Q(part="game_note") & ~Q(key=""),
                name="timmy_one_game_note_a_key",
            ),
        )

    def __str__(self) -> str:
        return f"entry {self.pk}"  # Django's admin log keeps this, out of reach of forgetting.

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.terms = self.current_terms()
        super().save(*args, **kwargs)

    def current_terms(self) -> str:
        if self.part != Part.FACT:
            return ""
        return f" {' '.join(sorted(set(terms(names.without_links(self.text)))))} "

    @property
    def name(self) -> str:
        """Of the player whom it is about."""
        if self.about_id is None:
            return ""
        return str(getattr(self, "about_name", None) or self.about.name)

    @property
    def rendered(self) -> str:
        if not (ids := names.linked_ids(self.text)):
            return str(self.text)
        if ids == {self.about_id}:
            return names.render(self.text, {self.about_id: self.name})
        people = Speaker.objects.filter(pk__in=ids).values_list("pk", "name")
        return names.render(self.text, dict(people))

    def as_source(self) -> Source:
        if self.author == Author.NPC and not self.staff_edited:
            return Source(self.text, entry=self.pk, by_npc=True)
        return Source(self.text, None, self.pk, self.about_id, self.conversation_id)

    def as_note(self) -> Note:
        lines = tuple(self.details.get("lines", ()))
        by_game = self.author == Author.GAME
        name = "" if by_game else self.name
        reworded = bool(lines) and self.staff_edited
        return Note(
            self.kind, self.rendered, self.about_id, name, lines, reworded, self.pk, by_game
        )

    def as_sentence(self) -> SummaryEntry:
        lines, lead = tuple(self.details.get("lines", ())), self.details.get("lead", "")
        return SummaryEntry(self.kind, self.rendered, lines, lead, self.staff_edited, self.pk)

    def as_fact(self) -> StoredFact:
        return StoredFact(
            id=self.pk,
            kind=Kind(self.kind),
            text=self.rendered,
            topic=self.key,
            audience=Audience(self.audience),
            trusted=self.author == Author.STAFF,
            staff_edited=self.staff_edited,
            speaker=self.about_id,
            name=self.name,
            confirmed_at=self.confirmed_at,
        )


class Echo(models.Model):
    """A reply drew on this line or entry, and repeats or retells it. It goes when they go."""

    id = models.BigAutoField(primary_key=True)
    reply = models.ForeignKey(ArchivedLine, models.CASCADE, related_name="echoes")
    # No constraint, since either may have expired while the model was writing.
    line = models.ForeignKey(
        ArchivedLine, models.CASCADE, null=True, related_name="echoed_by", db_constraint=False
    )
    entry = models.ForeignKey(
        Entry, models.CASCADE, null=True, related_name="echoed_by", db_constraint=False
    )
    # Whose words they are, and from where, so that an erasure hides the reply without a join.
    speaker = models.BigIntegerField(null=True)
    conversation = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"echo {self.pk}"

    @classmethod
    def of(cls, reply_id: int, source: Source) -> "Echo":
        return cls(
            reply_id=reply_id,
            line_id=source.line,
            entry_id=source.entry,
            speaker=source.speaker,
            conversation=source.conversation,
        )


class Checkpoint(models.Model):
    """Which entries a conversation had. Only ever appended: a rollback makes one too."""

    class Reason(models.TextChoices):
        COMPRESSION = "compression"
        EDIT = "edit"
        ROLLBACK = "rollback"
        ERASURE = "erasure"  # only stored ones have it

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="checkpoints")
    reason = models.CharField(max_length=12, choices=Reason.choices)
    at = models.DateTimeField(default=timezone.now)
    last_number = models.PositiveIntegerField()  # the newest line when this was made
    covered_through = models.PositiveIntegerField()
    entries = models.JSONField(default=list, blank=True)  # ids, in order
    withdrawn = models.JSONField(default=list, blank=True)  # ids of what an edit took out

    tokens_before = models.PositiveIntegerField(default=0)  # the prompt that set it off
    verdict = models.CharField(max_length=20, blank=True)
    problems = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return f"checkpoint {self.pk}"

    def state(self) -> State:
        """As it was, less what has been erased since."""
        rows = Entry.objects.named().in_bulk(self.entries)
        return state_of(rows[pk] for pk in self.entries if pk in rows)

    @property
    def summary(self) -> str:
        return self.state().summary
