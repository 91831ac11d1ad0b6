from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0010_add_pools"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("build", "Build"),
                    ("rescore", "Rescore"),
                    ("report", "Report"),
                    ("review", "Review"),
                    ("extend", "Extend"),
                    ("judge", "Judge"),
                ],
                max_length=10,
            ),
        ),
    ]
