from typing import Any

from django.db import migrations

PART_BYTES = 1_000_000


def fill(apps: Any, editor: Any) -> None:
    def table(model: str) -> Any:
        return apps.get_model("studies", model)._base_manager.using(editor.connection.alias)

    for study in table("Seat").order_by().values_list("study", flat=True).distinct():
        wave = table("Wave").create(study_id=study)
        table("Pair").filter(study=study).update(wave=wave)
        table("Seat").filter(study=study).update(wave=wave)
    for pk in table("SourceFile").values_list("pk", flat=True):
        content = bytes(table("SourceFile").get(pk=pk).content)
        for start in range(0, len(content), PART_BYTES):
            table("FilePart").create(file_id=pk, content=content[start : start + PART_BYTES])
        table("SourceFile").filter(pk=pk).update(size=len(content), content=b"")


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_add_waves_and_file_parts")]

    operations = [migrations.RunPython(fill)]
