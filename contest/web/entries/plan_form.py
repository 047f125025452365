"""A field per castle, checked by the engine's one validator."""

from collections.abc import Sequence
from typing import Any

from django import forms

from engine.plans import PlanError, parse_plan
from engine.rules import Rules


class PlanForm(forms.Form):
    """Render with forms/plan.html. Cleaning gives ``allocation`` as typed and ``plan`` in steps."""

    def __init__(
        self, rules: Rules, *args: Any, allocation: Sequence[float] = (), **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.rules = rules
        self._names = [f"castle_{index + 1}" for index in range(rules.castle_count)]
        self.initial.update(zip(self._names, allocation, strict=False))
        limits = {
            "min": 0,
            "max": rules.soldiers,
            "step": rules.step,
            "inputmode": "numeric" if rules.step == 1 else "decimal",
            "placeholder": "0",
        }
        for index, name in enumerate(self._names):
            self.fields[name] = forms.CharField(
                label=rules.castle_label(index), required=False, widget=forms.NumberInput(limits)
            )

    def castles(self) -> list[tuple[forms.BoundField, int]]:
        """Each castle's field with its value in points."""
        return list(zip((self[name] for name in self._names), self.rules.castles, strict=True))

    def clean(self) -> None:
        if any(name in self.errors for name in self._names):
            return
        typed = [self.cleaned_data[name] for name in self._names]
        if not any(typed):
            raise forms.ValidationError("Every castle is blank. Place your soldiers first.")
        allocation = self.cleaned_data["allocation"] = [cell or 0 for cell in typed]
        try:
            self.cleaned_data["plan"] = parse_plan(allocation, self.rules)
        except PlanError as error:
            for problem in error.problems:
                name = None if problem.castle is None else self._names[problem.castle]
                self.add_error(name, problem.message)
