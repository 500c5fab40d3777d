"""What has been erased but not yet deleted. Deleting much takes long; hiding it does not."""

from functools import cache
from typing import Any

from django.db import models


class Erasure(models.Model):
    """Hides one conversation, or all of one speaker's words, until no trace is left.

    With neither, it only has the traces of deleted or redacted lines cleared up.
    """

    memory = models.ForeignKey("Memory", models.SET_NULL, null=True, related_name="+")
    conversation = models.ForeignKey("Conversation", models.SET_NULL, null=True, related_name="+")
    speaker = models.ForeignKey("Speaker", models.SET_NULL, null=True, related_name="+")
    # The newest ids when it was ordered. What comes later is not erased.
    last_line = models.BigIntegerField(default=0)
    last_entry = models.BigIntegerField(default=0)
    last_checkpoint = models.BigIntegerField(default=0)
    ends_conversation = models.BooleanField(default=False)  # unless it has new lines by then

    def __str__(self) -> str:
        return f"erasure {self.pk}"


class Tombstone(models.Model):
    """Marks an erased line, and holds no word or name. An export that has the line is older."""

    class Reason(models.TextChoices):
        FORGOTTEN = "forgotten"  # with all else that its speaker said
        DELETED = "deleted"  # its speaker's character was, which erases less
        REDACTED = "redacted"
        REPEATED = "repeated"  # a reply that passed on what another NPC has had to forget
        GONE = "gone"  # expired or reset, which binds no import until a later erasure covers it

    number = models.PositiveIntegerField()
    at = models.DateTimeField(db_index=True)
    reason = models.CharField(max_length=10)
    kind = models.CharField(max_length=10, blank=True)  # of its conversation, if known
    # Bare ids, since it outlasts the rows.
    character = models.BigIntegerField(null=True)
    speaker = models.BigIntegerField(null=True)
    memory = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"tombstone {self.pk}"


# Every read of lines and entries has one of these. As `Exists`, they would take the ORM longer to
# build than the database takes to find that there is no erasure.
_LINE = """{0} <= erasure.last_line AND (
    {1} = erasure.conversation_id OR {2} = erasure.speaker_id OR EXISTS (
        SELECT 1 FROM timmy_contrib_echo echo WHERE echo.reply_id = {0} AND (
            echo.conversation = erasure.conversation_id OR echo.speaker = erasure.speaker_id)))"""
_ENTRY = f"""{{0}} <= erasure.last_entry AND {{3}} <> 'game_note' AND (
    {{1}} = erasure.conversation_id OR {{2}} = erasure.speaker_id OR EXISTS (
        SELECT 1 FROM timmy_contrib_entry_sources link
        JOIN timmy_contrib_archivedline said ON said.id = link.archivedline_id
        WHERE link.entry_id = {{0}}
        AND {_LINE.format("said.id", "said.conversation_id", "said.speaker_id")}))"""


class UnerasedManager(models.Manager):
    """Leaves out what an erasure hides. The model's `not_erased` says what that is."""

    def get_queryset(self) -> models.QuerySet:
        return _unerased(self.model).all()


@cache
def _unerased(model: Any) -> models.QuerySet:
    return model.with_hidden.filter(model.not_erased)


class _NotErased(models.Func):
    output_field = models.BooleanField()

    def as_sql(self, compiler: Any, connection: Any, **extra: Any) -> tuple[str, tuple[()]]:
        columns = (compiler.compile(column)[0] for column in self.get_source_expressions())
        covers = self.extra["covers"].format(*columns)
        return f"NOT EXISTS (SELECT 1 FROM timmy_contrib_erasure erasure WHERE {covers})", ()


LINE_NOT_ERASED = _NotErased("id", "conversation_id", "speaker_id", covers=_LINE)
ENTRY_NOT_ERASED = _NotErased("id", "conversation_id", "about_id", "part", covers=_ENTRY)
