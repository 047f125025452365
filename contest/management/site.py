"""Starting Django, for the commands that need the site's database."""

import django


def start_django() -> None:
    django.setup()
