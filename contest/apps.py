from typing import Any

from django.apps import AppConfig
from django.core.checks import Tags, register
from django.core.management import call_command
from django.db.models.signals import post_migrate

from contest.config.checks import production_settings


class ContestConfig(AppConfig):
    name = "contest"

    def ready(self) -> None:
        post_migrate.connect(_create_cache_table, sender=self)
        register(production_settings, Tags.security)


def _create_cache_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)
