import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0016_entries"),)

    operations = (
        migrations.RemoveField(
            model_name="checkpoint",
            name="noted_through",
        ),
        migrations.RemoveField(
            model_name="checkpoint",
            name="notes",
        ),
        migrations.RemoveField(
            model_name="checkpoint",
            name="staff_summary",
        ),
        migrations.RemoveField(
            model_name="checkpoint",
            name="summary",
        ),
        migrations.RemoveField(
            model_name="conversation",
            name="notes",
        ),
        migrations.RemoveField(
            model_name="conversation",
            name="staff_summary",
        ),
        migrations.RemoveField(
            model_name="conversation",
            name="summary",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="aloud",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="as_read",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="book",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="changed_at",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="keywords",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="lock",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="pinned",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="source",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="trusted",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="only_before",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="only_speaker",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="through",
        ),
        migrations.AlterField(
            model_name="entry",
            name="memory",
            field=models.ForeignKey(
                db_index=False,
                default=None,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="timmy_contrib.memory",
            ),
            preserve_default=False,
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("part", "game_note"), models.Q(("key", ""), _negated=True)),
                fields=("about", "key"),
                name="timmy_one_game_note_a_key",
            ),
        ),
        migrations.DeleteModel(
            name="FactVector",
        ),
        migrations.DeleteModel(
            name="GameNote",
        ),
        migrations.DeleteModel(
            name="RecentConversation",
        ),
        migrations.DeleteModel(
            name="ReflectionCursor",
        ),
    )
