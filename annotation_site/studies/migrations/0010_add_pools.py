from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0009_add_imported_studies"),
    ]

    operations = [
        migrations.AddField(
            model_name="wave",
            name="pool",
            field=models.JSONField(null=True),
        ),
    ]
