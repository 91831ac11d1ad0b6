from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_fill_waves_and_file_parts")]

    operations = [
        migrations.RemoveConstraint("pair", "pair_name_unique"),
        migrations.RemoveConstraint("seat", "seat_number_unique"),
        migrations.RemoveField("pair", "study"),
        migrations.RemoveField("seat", "study"),
        migrations.RemoveField("sourcefile", "content"),
        migrations.AlterField(
            "pair", "wave", models.ForeignKey("studies.Wave", models.CASCADE, related_name="pairs")
        ),
        migrations.AlterField(
            "seat", "wave", models.ForeignKey("studies.Wave", models.CASCADE, related_name="seats")
        ),
        migrations.AddConstraint(
            "pair", models.UniqueConstraint(fields=["wave", "name"], name="pair_name_unique")
        ),
        migrations.AddConstraint(
            "seat", models.UniqueConstraint(fields=["wave", "number"], name="seat_number_unique")
        ),
    ]
