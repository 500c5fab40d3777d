from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("timmy_contrib", "0002_search")]

    operations = [
        migrations.AddField(
            model_name="speaker",
            name="deleted",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
