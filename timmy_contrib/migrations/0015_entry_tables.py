"""The first of three steps to one `Entry`. PostgreSQL cannot alter a table and its rows at once."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0014_shut_missed_locks"),)

    operations = (
        migrations.RemoveIndex("fact", "timmy_fact_own"),
        migrations.RemoveIndex("fact", "timmy_fact_book"),
        migrations.RemoveIndex("fact", "timmy_fact_changed"),
        migrations.RenameModel("Fact", "Entry"),
        migrations.RenameField("entry", "speaker", "about"),
        migrations.RenameField("entry", "topic", "key"),
        migrations.CreateModel(
            name="Echo",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("speaker", models.BigIntegerField(null=True)),
                ("conversation", models.BigIntegerField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Lore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("book", models.CharField(blank=True, max_length=80)),
                ("text", models.TextField()),
                ("subject", models.CharField(blank=True, max_length=255)),
                ("keywords", models.JSONField(blank=True, default=list)),
                ("pinned", models.BooleanField(default=False)),
                ("lock", models.CharField(blank=True, max_length=255)),
                ("aloud", models.BooleanField(default=False)),
                ("retired", models.BooleanField(default=False)),
                ("dropped", models.BooleanField(default=False)),
                ("source", models.CharField(blank=True, max_length=255)),
                ("as_read", models.JSONField(blank=True, editable=False, null=True)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "verbose_name_plural": "lore",
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="entry",
            options={
                "default_permissions": (),
                "permissions": (
                    ("view_fact", "Can view fact"),
                    ("change_fact", "Can change fact"),
                    ("add_fact", "Can add fact"),
                ),
                "verbose_name_plural": "entries",
            },
        ),
        migrations.RemoveIndex(
            model_name="archivedline",
            name="timmy_line_searches",
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="entries",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="withdrawn",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="conversation",
            name="closed_through",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="conversation",
            name="last_speaker",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="deed",
            name="private",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="entry",
            name="author",
            field=models.CharField(
                choices=[
                    ("player", "Player"),
                    ("npc", "Npc"),
                    ("game", "Game"),
                    ("staff", "Staff"),
                ],
                default="player",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="timmy_contrib.conversation",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="details",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="entry",
            name="ended_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="timmy_contrib.archivedline",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="part",
            field=models.CharField(
                choices=[
                    ("note", "Note"),
                    ("summary", "Summary"),
                    ("fact", "Fact"),
                    ("game_note", "Game Note"),
                    ("sitting", "Sitting"),
                ],
                default="fact",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="position",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="entry",
            name="shelved",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="erasure",
            name="last_checkpoint",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="erasure",
            name="last_entry",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="erasure",
            name="last_line",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="erasure",
            name="memory",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="timmy_contrib.memory",
            ),
        ),
        migrations.AddField(
            model_name="erasure",
            name="speaker",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="timmy_contrib.speaker",
            ),
        ),
        migrations.AlterField(
            model_name="deed",
            name="line",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="deeds",
                to="timmy_contrib.archivedline",
            ),
        ),
        migrations.AlterField(
            model_name="entry",
            name="about",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="timmy_contrib.speaker",
            ),
        ),
        migrations.AlterField(
            model_name="entry",
            name="kind",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AlterField(
            model_name="entry",
            name="sources",
            field=models.ManyToManyField(
                blank=True, related_name="entries", to="timmy_contrib.archivedline"
            ),
        ),
        migrations.AlterField(
            model_name="entry",
            name="staff_edited",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="entry",
            name="status",
            field=models.CharField(
                choices=[
                    ("current", "Current"),
                    ("superseded", "Superseded"),
                    ("merged", "Merged"),
                    ("reworded", "Reworded"),
                    ("retired", "Retired"),
                ],
                default="current",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="archivedline",
            index=models.Index(
                condition=models.Q(("outdated_by__isnull", False)),
                fields=["conversation", "outdated_by"],
                name="timmy_line_outdated",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["memory", "status", "shelved", "part"], name="timmy_entry_own"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["conversation", "shelved", "status"], name="timmy_entry_state"
            ),
        ),
        migrations.AddField(
            model_name="echo",
            name="entry",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="echoed_by",
                to="timmy_contrib.entry",
            ),
        ),
        migrations.AddField(
            model_name="echo",
            name="line",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="echoed_by",
                to="timmy_contrib.archivedline",
            ),
        ),
        migrations.AddField(
            model_name="echo",
            name="reply",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="echoes",
                to="timmy_contrib.archivedline",
            ),
        ),
        migrations.CreateModel(
            name="LoreVector",
            fields=[
                (
                    "lore",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="vector",
                        serialize=False,
                        to="timmy_contrib.lore",
                    ),
                ),
                ("model", models.CharField(max_length=255)),
                ("changed_at", models.DateTimeField()),
                ("passages", models.PositiveIntegerField()),
                ("values", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="lore",
            name="memory",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="lore",
                to="timmy_contrib.memory",
            ),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="lore",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audit",
                to="timmy_contrib.lore",
            ),
        ),
        migrations.AddIndex(
            model_name="lore",
            index=models.Index(fields=["memory", "retired", "changed_at"], name="timmy_lore_own"),
        ),
        migrations.AddIndex(
            model_name="lore",
            index=models.Index(fields=["book", "retired", "changed_at"], name="timmy_lore_book"),
        ),
    )
