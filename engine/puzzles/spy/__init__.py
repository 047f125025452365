"""The spy sees a defence, then attacks it. How few soldiers are always enough?

Plans and every ``cost`` are in whole steps; ``soldiers_needed`` is in soldiers.
"""
