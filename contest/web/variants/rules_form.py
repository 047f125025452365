"""The rules, as part of a round's settings. Render with rounds/_rules_editor.html."""

import json
from typing import Any

from django import forms

from contest.web.forms import text_area
from engine.presets import PRESETS, preset
from engine.rules import Rules, RulesError


class RulesForm(forms.Form):
    """Cleaning gives ``rules`` and ``rules_text``."""

    preset = forms.ChoiceField(
        label="Game",
        choices=[
            *((name, f"{name}: {known.summary}") for name, known in PRESETS.items()),
            ("custom", "Other rules, given below"),
        ],
    )
    custom = forms.JSONField(label="Other rules, as JSON", required=False, widget=text_area())
    rules_text = forms.CharField(
        label="The rules in your own words", required=False, widget=text_area(rows=2)
    )

    def __init__(self, data: Any, *, rules: Rules, rules_text: str = "") -> None:
        name = next((name for name, known in PRESETS.items() if known.rules == rules), "custom")
        custom = json.loads(json.dumps(rules.to_dict()))
        super().__init__(data, initial={"preset": name, "custom": custom, "rules_text": rules_text})

    def clean(self) -> None:
        if self.errors:
            return
        name, custom = self.cleaned_data["preset"], self.cleaned_data["custom"]
        try:
            self.cleaned_data["rules"] = (
                Rules.from_dict(custom) if name == "custom" else preset(name)
            )
        except RulesError as error:
            self.add_error("custom", str(error))
