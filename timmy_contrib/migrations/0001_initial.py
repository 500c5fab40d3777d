import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import timmy_contrib.models.facts


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("objects", "0013_defaultobject_alter_objectdb_id_defaultcharacter_and_more"),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("shared", "Shared"),
                            ("player", "Player"),
                            ("whisper", "Whisper"),
                        ],
                        max_length=10,
                    ),
                ),
                ("last_number", models.PositiveIntegerField(default=0)),
                ("last_at", models.DateTimeField(blank=True, null=True)),
                ("summary", models.TextField(blank=True)),
                ("covered_through", models.PositiveIntegerField(default=0)),
                ("notes", models.JSONField(blank=True, default=list)),
                ("noted_through", models.PositiveIntegerField(default=0)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("compress_requested", models.BooleanField(default=False)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("last_error", models.TextField(blank=True)),
                ("pressure", models.FloatField(default=0)),
                ("warned_level", models.PositiveSmallIntegerField(default=0)),
            ],
            options={
                "permissions": (("view_whispers", "Can read whispered conversations"),),
            },
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                (
                    "is_default",
                    models.BooleanField(
                        default=False,
                        help_text="Used by every NPC that has no profile.",
                        verbose_name="default",
                    ),
                ),
                (
                    "persona",
                    models.TextField(
                        blank=True,
                        help_text="Who the NPC is. An NPC's own db.persona overrides it.",
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        choices=[("shared", "shared"), ("player", "player")],
                        help_text="One conversation for everyone who speaks aloud, or one for each player.",
                        max_length=20,
                    ),
                ),
                (
                    "strategy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("summarize", "summarize"),
                            ("truncate", "truncate"),
                            ("sliding_window", "sliding_window"),
                        ],
                        help_text="Summarize old lines, leave them out when the prompt is full, or show only the recent ones. None of these deletes a line.",
                        max_length=20,
                    ),
                ),
                (
                    "compress_at",
                    models.FloatField(
                        blank=True,
                        help_text="Compress when this share of the prompt is used, e.g. 0.75.",
                        null=True,
                    ),
                ),
                (
                    "summary_threshold",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Also compress at this many messages older than the recent ones: at least 10, or 0 for off.",
                        null=True,
                    ),
                ),
                (
                    "recent_messages",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Kept word for word by a compression; the size of sliding_window.",
                        null=True,
                    ),
                ),
                (
                    "summary_tokens",
                    models.PositiveIntegerField(
                        blank=True, help_text="The longest that the summary may be.", null=True
                    ),
                ),
                (
                    "working_memory_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How much working memory goes into a prompt.",
                        null=True,
                    ),
                ),
                (
                    "generation_reserve",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Kept free for the model's answer; shrinks in a window under 8192.",
                        null=True,
                    ),
                ),
                (
                    "reply_tokens",
                    models.PositiveIntegerField(
                        blank=True, help_text="The longest that a spoken reply may be.", null=True
                    ),
                ),
                (
                    "recall_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="For old lines that bear on the new one; 0 turns recall off.",
                        null=True,
                    ),
                ),
                (
                    "fact_tokens",
                    models.PositiveIntegerField(
                        blank=True, help_text="For long-term facts and lore.", null=True
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        help_text="From 0 to 2. Small models stay truer at low values.",
                        null=True,
                    ),
                ),
                (
                    "lines_per_minute",
                    models.PositiveIntegerField(
                        blank=True, help_text="For each account; 0 for no limit.", null=True
                    ),
                ),
                (
                    "long_term_memory",
                    models.BooleanField(
                        blank=True, help_text="Learn lasting facts in the background.", null=True
                    ),
                ),
                (
                    "extra_kinds",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Your own kinds of working memory, with their meaning.",
                    ),
                ),
                (
                    "tools",
                    models.JSONField(blank=True, default=list, help_text="What the NPC may do."),
                ),
                (
                    "max_steps",
                    models.PositiveIntegerField(
                        blank=True, help_text="The most tool calls for one reply.", null=True
                    ),
                ),
                (
                    "endpoints",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Which of the endpoints in settings to use; none for all.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReflectionCursor",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reflection",
                        serialize=False,
                        to="timmy_contrib.conversation",
                    ),
                ),
                ("gated_through", models.PositiveIntegerField(default=0)),
                ("closed_through", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("compression", "Compression"),
                            ("edit", "Edit"),
                            ("rollback", "Rollback"),
                            ("erasure", "Erasure"),
                        ],
                        max_length=12,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_number", models.PositiveIntegerField()),
                ("summary", models.TextField(blank=True)),
                ("covered_through", models.PositiveIntegerField()),
                ("notes", models.JSONField(blank=True, default=list)),
                ("noted_through", models.PositiveIntegerField()),
                ("tokens_before", models.PositiveIntegerField(default=0)),
                ("verdict", models.CharField(blank=True, max_length=20)),
                ("problems", models.JSONField(blank=True, default=list)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="timmy_contrib.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ArchivedLine",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("player", "player"),
                            ("npc", "npc"),
                            ("event", "event"),
                            ("tool", "tool"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tool", models.CharField(blank=True, max_length=255)),
                ("arguments", models.TextField(blank=True)),
                ("answers", models.PositiveIntegerField(blank=True, null=True)),
                ("prompt_tokens", models.PositiveIntegerField(blank=True, null=True)),
                ("awaiting_reply", models.BooleanField(default=False)),
                ("redacted", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lines",
                        to="timmy_contrib.conversation",
                    ),
                ),
            ],
            options={
                "verbose_name": "line",
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=255, null=True, unique=True)),
                ("name", models.CharField(max_length=255)),
                ("erasures", models.PositiveIntegerField(default=0)),
                (
                    "npc",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="objects.objectdb",
                    ),
                ),
                (
                    "owner",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="objects.objectdb",
                    ),
                ),
                (
                    "profile",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="memories",
                        to="timmy_contrib.profile",
                    ),
                ),
            ],
            options={
                "verbose_name": "NPC",
                "verbose_name_plural": "NPCs",
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="memory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to="timmy_contrib.memory",
            ),
        ),
        migrations.CreateModel(
            name="Consolidation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("merged", models.PositiveIntegerField(default=0)),
                ("retired", models.PositiveIntegerField(default=0)),
                ("undone", models.BooleanField(default=False)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consolidations",
                        to="timmy_contrib.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedPrompt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("parts", models.JSONField()),
                ("tokens", models.PositiveIntegerField()),
                ("allowance", models.PositiveIntegerField()),
                ("endpoint", models.CharField(max_length=255)),
                ("seconds", models.FloatField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompts",
                        to="timmy_contrib.conversation",
                    ),
                ),
                (
                    "reply",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompt",
                        to="timmy_contrib.archivedline",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Speaker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("muted", models.BooleanField(default=False)),
                (
                    "character",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="objects.objectdb",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="speakers",
                        to="timmy_contrib.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecentConversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(default=timmy_contrib.models.facts.new_key, max_length=32),
                ),
                ("tags", models.JSONField(blank=True, default=list)),
                ("summary", models.TextField()),
                (
                    "updated",
                    models.BooleanField(
                        default=False, help_text="A later sitting resumed the topic."
                    ),
                ),
                ("last_at", models.DateTimeField()),
                ("first_number", models.PositiveIntegerField()),
                ("last_number", models.PositiveIntegerField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recent",
                        to="timmy_contrib.conversation",
                    ),
                ),
                (
                    "speaker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recent",
                        to="timmy_contrib.speaker",
                    ),
                ),
            ],
            options={
                "ordering": ("-last_at", "-id"),
            },
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("user", "USER"),
                            ("memory", "MEMORY"),
                            ("soul", "SOUL"),
                            ("identity", "IDENTITY"),
                            ("tools", "TOOLS"),
                            ("lore", "LORE"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "text",
                    models.TextField(validators=[django.core.validators.MaxLengthValidator(600)]),
                ),
                ("topic", models.CharField(blank=True, max_length=255)),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("everyone", "everyone"),
                            ("speaker", "speaker"),
                            ("whisper", "whisper"),
                        ],
                        default="everyone",
                        max_length=10,
                    ),
                ),
                ("trusted", models.BooleanField(default=False, help_text="It came from staff.")),
                ("said_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("confirmed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("superseded", "Superseded"),
                            ("merged", "Merged"),
                            ("retired", "Retired"),
                        ],
                        default="current",
                        max_length=10,
                    ),
                ),
                ("terms", models.TextField(blank=True, editable=False)),
                (
                    "consolidation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="facts",
                        to="timmy_contrib.consolidation",
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="replaces",
                        to="timmy_contrib.fact",
                    ),
                ),
                (
                    "sources",
                    models.ManyToManyField(
                        blank=True, related_name="facts", to="timmy_contrib.archivedline"
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facts",
                        to="timmy_contrib.memory",
                    ),
                ),
                (
                    "speaker",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facts",
                        to="timmy_contrib.speaker",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="speaker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to="timmy_contrib.speaker",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("written", "written"),
                            ("merged", "merged"),
                            ("superseded", "superseded"),
                            ("refused", "refused"),
                            ("skipped", "skipped"),
                            ("failed", "failed"),
                            ("edited", "edited"),
                            ("retired", "retired"),
                            ("restored", "restored"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("user", "USER"),
                            ("memory", "MEMORY"),
                            ("soul", "SOUL"),
                            ("identity", "IDENTITY"),
                            ("tools", "TOOLS"),
                            ("lore", "LORE"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("everyone", "everyone"),
                            ("speaker", "speaker"),
                            ("whisper", "whisper"),
                        ],
                        default="everyone",
                        max_length=10,
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="timmy_contrib.archivedline",
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit",
                        to="timmy_contrib.fact",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit",
                        to="timmy_contrib.memory",
                    ),
                ),
                (
                    "speaker",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="timmy_contrib.speaker",
                    ),
                ),
            ],
            options={
                "verbose_name": "guardian's log entry",
                "verbose_name_plural": "guardian's log",
            },
        ),
        migrations.AddField(
            model_name="archivedline",
            name="speaker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="lines",
                to="timmy_contrib.speaker",
            ),
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("account", models.BigIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("replies", models.PositiveIntegerField(default=0)),
                ("reply_seconds", models.FloatField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="usage",
                        to="timmy_contrib.memory",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="speaker",
            constraint=models.UniqueConstraint(
                fields=("memory", "character"), name="timmy_one_speaker"
            ),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(fields=["memory", "status"], name="timmy_fact_status"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                fields=("memory", "kind", "speaker"), name="timmy_one_private_conversation"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "shared")),
                fields=("memory",),
                name="timmy_one_shared_conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="archivedline",
            index=models.Index(
                condition=models.Q(("awaiting_reply", True)),
                fields=["at"],
                name="timmy_line_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="archivedline",
            constraint=models.UniqueConstraint(
                fields=("conversation", "number"), name="timmy_line_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="usage",
            constraint=models.UniqueConstraint(
                fields=("day", "account", "memory"), name="timmy_one_usage"
            ),
        ),
    ]
