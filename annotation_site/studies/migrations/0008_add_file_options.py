from django.apps.registry import Apps
from django.db import migrations, models


def keep_prompts(apps: Apps, schema_editor: object) -> None:
    """Files that are stored already were read without their `input` column, and must rebuild alike."""
    apps.get_model("studies", "SourceFile").objects.update(options={"columns": {"input": ""}})


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_add_types_of_question")]

    operations = [
        migrations.AddField(model_name="sourcefile", name="options", field=models.JSONField(default=dict)),
        migrations.RunPython(keep_prompts, migrations.RunPython.noop),
    ]
