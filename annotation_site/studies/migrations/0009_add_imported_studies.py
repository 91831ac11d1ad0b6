from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0008_add_file_options"),
    ]

    operations = [
        migrations.AddField(
            model_name="sourcefile",
            name="role",
            field=models.CharField(
                choices=[("texts", "Texts"), ("ratings", "Ratings"), ("scores", "Scores")],
                default="texts",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="imported",
            field=models.BooleanField(default=False),
        ),
    ]
