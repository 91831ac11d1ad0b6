from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0008_add_file_options"),
    ]

    operations = [
        migrations.AddField(
            model_name="wave",
            name="pool",
            field=models.JSONField(null=True),
        ),
    ]
