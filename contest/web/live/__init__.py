"""A live class: the projector, the organiser's remote control and the phones."""
