from django.db import migrations, models

KINDS = ("insult", "threat", "kindness", "apology", "gift", "reported")


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0017_drop_copies"),)

    operations = (
        migrations.AlterField(
            model_name="deed",
            name="kind",
            field=models.CharField(choices=[(kind, kind.title()) for kind in KINDS], max_length=10),
        ),
    )
