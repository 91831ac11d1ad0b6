from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0011_add_kinds_of_job")]

    operations = [
        migrations.AddField("sitting", "paid_round", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("invitation", "revoked", models.BooleanField(default=False)),
    ]
