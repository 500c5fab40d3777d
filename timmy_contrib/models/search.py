"""What search keeps about each line and fact. All of it can be made again from them."""

from django.db import models

from .archive import ArchivedLine


class IndexedLine(models.Model):
    """The database's full-text index is built on `tokens`.

    On SQLite, triggers on this table keep that index current, and a migration that alters the
    table drops them: such a migration must create them again.
    """

    line = models.OneToOneField(
        ArchivedLine, models.CASCADE, primary_key=True, related_name="indexed"
    )
    conversation = models.BigIntegerField()
    number = models.PositiveIntegerField()
    tokens = models.TextField()

    def __str__(self) -> str:
        return f"index entry for line {self.number}"


class IndexProgress(models.Model):
    """One row: the version of the stored keys, and the highest ids not yet rebuilt."""

    version = models.CharField(max_length=40)
    next_line = models.BigIntegerField()
    next_fact = models.BigIntegerField()

    def __str__(self) -> str:
        return f"index version {self.version}"


class LineVector(models.Model):
    line = models.OneToOneField(
        ArchivedLine, models.CASCADE, primary_key=True, related_name="vector"
    )
    conversation = models.BigIntegerField()
    number = models.PositiveIntegerField()
    model = models.CharField(max_length=255)
    values = models.BinaryField()  # one signed byte for each dimension

    class Meta:
        indexes = (
            models.Index(fields=["conversation", "model", "number"], name="timmy_vector_order"),
        )

    def __str__(self) -> str:
        return f"embedding of line {self.number}"
