from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0018_apology"),)

    operations = (
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("at", models.DateTimeField(db_index=True)),
                ("character", models.BigIntegerField(null=True)),
                ("forgotten", models.BooleanField()),
            ],
            options={"default_permissions": ()},
        ),
    )
