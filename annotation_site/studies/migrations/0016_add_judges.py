import django.db.models.deletion
from django.db import migrations, models

import annotation_site.studies.models.staging


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0015_add_rejected_pairs_and_report_versions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Judge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField(default=annotation_site.studies.models.staging.tomorrow)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("questions", models.CharField(max_length=64)),
                ("columns", models.JSONField()),
                ("blanks", models.PositiveIntegerField()),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judges",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="JudgedPair",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rows", models.JSONField()),
                (
                    "judge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pairs",
                        to="studies.judge",
                    ),
                ),
                (
                    "pair",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.pair"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="judge_name_unique"),
        ),
        migrations.AddConstraint(
            model_name="judgedpair",
            constraint=models.UniqueConstraint(fields=("judge", "pair"), name="judged_pair_unique"),
        ),
    ]
