from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_render_unstarted_studies")]

    operations = [
        migrations.AddIndex(
            "pair", models.Index(fields=["wave"], condition=~models.Q(left_out=""), name="pairs_left_out")
        ),
    ]
