"""Analyses of a scored field. They use only numpy, so a web request may call them."""

__all__: list[str] = []
