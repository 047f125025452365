"""What can be learnt from a scored field. It uses numpy alone, so a web request may call it."""

__all__: list[str] = []
