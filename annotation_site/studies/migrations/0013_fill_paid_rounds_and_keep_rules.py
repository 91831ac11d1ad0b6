from typing import Any

from django.db import migrations


def fill(apps: Any, editor: Any) -> None:
    """A stored study keeps its rules, and one that has begun keeps its consent page and its single code."""
    studies, sittings = (
        apps.get_model("studies", name)._base_manager.using(editor.connection.alias)
        for name in ("Study", "Sitting")
    )
    for pk, built, requested, begun in list(studies.values_list("pk", "built", "requested", "frozen_at")):
        kept = {"quality": {"exclude_rushed": False, "start_minutes": built["quality"]["idle_minutes"]}}
        if begun and any(round_["wait_hours"] for round_ in built["rounds"]):
            kept |= {"recruiting": {"pay_each_round": False}, "text": {"later_round": ""}}
        for settings in (built, requested):
            settings |= {table: values | settings.get(table, {}) for table, values in kept.items()}
        studies.filter(pk=pk).update(built=built, requested=requested)
        finishers = sittings.filter(study=pk, preview=False, state="finished")
        finishers.update(paid_round=len(built["rounds"]) or 1)


class Migration(migrations.Migration):
    dependencies = [("studies", "0012_add_paid_rounds_and_revoked_links")]

    operations = [migrations.RunPython(fill)]
