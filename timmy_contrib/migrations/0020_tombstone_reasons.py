from typing import Any

from django.db import migrations, models


def name_reasons(apps: Any, schema_editor: Any) -> None:
    stones = apps.get_model("timmy_contrib", "Tombstone").objects
    stones.using(schema_editor.connection.alias).filter(forgotten=True).update(reason="forgotten")


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0019_tombstone"),)

    operations = (
        migrations.AddField(
            "tombstone", "reason", models.CharField(default="deleted", max_length=10), False
        ),
        migrations.AddField("tombstone", "kind", models.CharField(blank=True, max_length=10)),
        migrations.AddField("tombstone", "speaker", models.BigIntegerField(null=True)),
        migrations.AddField(
            "tombstone", "memory", models.BigIntegerField(db_index=True, null=True)
        ),
        migrations.RunPython(name_reasons),
        migrations.RemoveField("tombstone", "forgotten"),
    )
