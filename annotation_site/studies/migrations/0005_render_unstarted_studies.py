from typing import Any

from django.db import migrations

TEXTS = ("prompt", "response_a", "response_b")


def render(apps: Any, editor: Any) -> None:
    """Format 1's pages could lose content. A study that someone has consented to keeps what they saw."""
    from analysis.markdown import render_markdown

    pairs = apps.get_model("studies", "Pair")._base_manager.using(editor.connection.alias)
    for pk in list(pairs.filter(wave__study__frozen_at=None).values_list("pk", flat=True)):
        texts = pairs.values(*TEXTS).get(pk=pk)
        pairs.filter(pk=pk).update(**{f"{name}_html": render_markdown(text) for name, text in texts.items()})


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_drop_moved_columns")]

    operations = [migrations.RunPython(render)]
