from typing import Any

from django.db import migrations


def fill(apps: Any, editor: Any) -> None:
    """A stored study keeps its rules: no exclusion for rushing, and one time limit for every page."""
    studies, sittings = (
        apps.get_model("studies", name)._base_manager.using(editor.connection.alias)
        for name in ("Study", "Sitting")
    )
    for pk, built, requested in list(studies.values_list("pk", "built", "requested")):
        kept = {"exclude_rushed": False, "start_minutes": built["quality"]["idle_minutes"]}
        for settings in (built, requested):
            settings["quality"] = kept | settings.get("quality", {})
        studies.filter(pk=pk).update(built=built, requested=requested)

        people = sittings.filter(study=pk, preview=False)
        for number, later in enumerate(built["rounds"][1:], 1):
            if later["wait_hours"]:
                people.filter(round__gt=number).update(paid_round=number)
        people.filter(state="finished").update(paid_round=len(built["rounds"]) or 1)


class Migration(migrations.Migration):
    dependencies = [("studies", "0012_add_paid_rounds_and_revoked_links")]

    operations = [migrations.RunPython(fill)]
