from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_prompts(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Files that are stored already were read without their `input` column, and must rebuild alike."""
    files = apps.get_model("studies", "SourceFile").objects.using(schema_editor.connection.alias)
    files.update(options={"columns": {"input": ""}})


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_add_types_of_question")]

    operations = [
        migrations.AddField(model_name="sourcefile", name="options", field=models.JSONField(default=dict)),
        migrations.RunPython(keep_prompts, migrations.RunPython.noop),
    ]
