from datetime import datetime
from typing import Any

from django import forms

from contest.domain import clock
from contest.domain.errors import Invalid
from contest.domain.rounds.lifecycle import TIMES
from contest.models import Round, State
from contest.models.contests import MAX_TITLE_LENGTH
from contest.web.edit_form import EditForm
from contest.web.forms import Folding, SlugFromTitle, markdown_switch, text_area


class ClockTimeField(forms.DateTimeField):
    """A time as a wall clock shows it. The domain places it in the round's zone."""

    def __init__(self, **kwargs: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
        super().__init__(required=False, widget=widget, **kwargs)

    def to_python(self, value: Any) -> datetime | None:
        moment = super().to_python(value)
        return moment.replace(tzinfo=None) if moment else None


def _zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in clock.zone_names()]


class RoundForm(Folding):
    unfolded = ("title", "time_zone", "opens_at", "closes_at", "auto_publish")

    title = forms.CharField(max_length=MAX_TITLE_LENGTH)
    description = forms.CharField(required=False, widget=text_area(rows=3))
    uses_markdown = markdown_switch()
    time_zone = forms.ChoiceField(choices=_zones, initial="UTC")
    opens_at = ClockTimeField(label="Opens", help_text="Leave blank to open it by hand.")
    closes_at = ClockTimeField(label="Deadline", help_text="Leave blank to close it by hand.")
    auto_publish = forms.BooleanField(label="Score and publish at the deadline", required=False)
    rules_sealed = forms.BooleanField(
        label="Seal the rules until the round opens",
        required=False,
        help_text="Others see its title, description and times, so keep the twist out of those.",
    )
    # Not a checkbox, whose absence from an older page would mean no.
    counts_for_season = forms.TypedChoiceField(
        label="Season",
        choices=[(True, "This round counts"), (False, "Leave this round out")],
        coerce=lambda text: text == "True",
        required=False,
        empty_value=True,  # type: ignore[arg-type]
        initial=True,
    )
    guest_cap = forms.IntegerField(
        label="Limit on guest entries",
        min_value=0,
        initial=Round().guest_cap,
        help_text="Guests can enter more than once. This caps the damage; 0 turns guests away.",
    )


class NewRoundForm(SlugFromTitle, RoundForm):
    field_order = ["title", "slug"]


class RoundSettingsForm(EditForm, RoundForm):
    def __init__(self, data: Any, round_: Round) -> None:
        initial = forms.model_to_dict(round_, fields=list(self.base_fields))
        for name in TIMES:
            if moment := initial[name]:
                local = moment.astimezone(round_.zone)
                initial[name] = local.replace(tzinfo=None, second=0, microsecond=0)
        super().__init__(
            data, initial=initial | {"rules": round_.rules, "rules_text": round_.rules_text}
        )
        self._state = round_.state
        if round_.bracket_id:
            del self.fields["counts_for_season"]
        # A page from before the round moved on still sends these, and an edit must be refused.
        sent = data or {}
        if round_.state != State.DRAFT and "opens_at" not in sent:
            del self.fields["opens_at"]
        if round_.state not in (State.DRAFT, State.OPEN) and "closes_at" not in sent:
            del self.fields["closes_at"], self.fields["auto_publish"]

    def changes(self, **others: object) -> dict[str, Any]:
        """A time that was edited is in the zone shown beside it. The others do not move."""
        if self.was_edited("opens_at") and self._state != State.DRAFT:
            raise Invalid("The round is no longer a draft, so this cannot change.", "opens_at")
        edited = super().changes(**others)
        zone = clock.zone_named(self.cleaned_data["time_zone"])
        return edited | {n: clock.pin(edited[n], zone, n) for n in TIMES if edited.get(n)}


class ReopenForm(forms.Form):
    closes_at = ClockTimeField(label="New deadline", help_text="Leave blank to close it by hand.")
