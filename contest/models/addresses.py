"""Pages' addresses, remembered: a page names dozens, and Django works each out afresh."""

from functools import lru_cache

from django.urls import get_script_prefix, reverse


def address_of(name: str, *args: object) -> str:
    return _address(get_script_prefix(), name, tuple(map(str, args)))


@lru_cache(maxsize=4_096)
def _address(_prefix: str, name: str, args: tuple[str, ...]) -> str:
    return reverse(name, args=args)
