from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0013_fill_paid_rounds_and_keep_rules")]

    operations = [
        migrations.AddField("sitting", "applicant", models.BooleanField(default=False)),
        migrations.AddField("sitting", "test_passed", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("sitting", "survey", models.JSONField(default=dict)),
    ]
