from typing import Any

from django.db import migrations

from contest.models import search_index


def create(_apps: Any, editor: Any) -> None:
    search_index.rebuild(editor.connection)


def drop(_apps: Any, editor: Any) -> None:
    search_index.remove(editor.connection)


class Migration(migrations.Migration):
    dependencies = [("contest", "0002_shards")]
    operations = [migrations.RunPython(create, drop)]
