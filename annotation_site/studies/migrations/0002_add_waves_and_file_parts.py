from django.db import migrations, models

from annotation_site.studies.models.staging import tomorrow


def key() -> tuple[str, models.BigAutoField]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    """Split in three, since PostgreSQL cannot change a table and its rows in one transaction."""

    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AddField("study", "deleted", models.BooleanField(default=False)),
        migrations.CreateModel("PendingPurge", [key(), ("stored_since", models.DateTimeField())]),
        migrations.CreateModel(
            "Wave",
            [
                key(),
                ("expires_at", models.DateTimeField(default=tomorrow)),
                ("number", models.PositiveSmallIntegerField(default=1)),
                ("added_raters", models.PositiveIntegerField(default=0)),
                ("looked", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey("studies.Study", models.CASCADE, null=True, related_name="waves"),
                ),
            ],
            options={"ordering": ["number"]},
        ),
        migrations.AddField(
            "pair",
            "wave",
            models.ForeignKey("studies.Wave", models.CASCADE, null=True, related_name="pairs"),
        ),
        migrations.AddField(
            "seat",
            "wave",
            models.ForeignKey("studies.Wave", models.CASCADE, null=True, related_name="seats"),
        ),
        migrations.AddField("sourcefile", "expires_at", models.DateTimeField(default=tomorrow)),
        migrations.AddField("sourcefile", "size", models.PositiveBigIntegerField(default=0)),
        migrations.AlterField(
            "sourcefile",
            "study",
            models.ForeignKey("studies.Study", models.CASCADE, null=True, related_name="files"),
        ),
        migrations.CreateModel(
            "FilePart",
            [
                key(),
                ("content", models.BinaryField()),
                ("file", models.ForeignKey("studies.SourceFile", models.CASCADE, related_name="parts")),
            ],
            options={"ordering": ["id"]},
        ),
    ]
