from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0006_index_left_out_pairs")]

    operations = [
        migrations.AlterField("rating", "value", models.IntegerField(null=True)),
        migrations.AddField("rating", "text", models.TextField(default="")),
        migrations.AddField("pair", "source", models.TextField(default="")),
        migrations.AddField("pair", "reference", models.TextField(default="")),
        migrations.AddField("pair", "source_html", models.TextField(default="")),
        migrations.AddField("pair", "reference_html", models.TextField(default="")),
    ]
