"""Editing something that may have changed since the page was shown, as in a second tab."""

from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.db.models import Model, QuerySet

from contest.domain.errors import Invalid


class EditForm(forms.Form):
    """Give it the stored values as ``initial``, and save ``changes()``, not ``cleaned_data``.

    A template that lays out the fields itself must also render ``{{ form.as_shown }}``.
    """

    as_shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored = {name: _fingerprint(value) for name, value in self.initial.items()}
        self.initial["as_shown"] = urlencode(self._stored)
        self._shown = dict(parse_qsl(self.data.get("as_shown", ""))) or dict(self._stored)

    def changes(self, **others: object) -> dict[str, Any]:
        """What was edited on the page. ``others`` are values that another form has cleaned.

        Raises ``Invalid``, once, if a value was also changed elsewhere.
        """
        values, blank = self.cleaned_data | others, _fingerprint(None)
        del values["as_shown"]
        edited = {}
        for name, value in values.items():
            shown, typed = self._shown.get(name, blank), _fingerprint(value)
            stored = self._stored.get(name, blank)
            if typed in (shown, stored):
                continue
            if stored != shown:
                self._shown[name] = stored
                self.data = self.data.copy()  # type: ignore[attr-defined]
                self.data["as_shown"] = urlencode(self._shown)
                raise Invalid(f"{self._clash(name)} Save again to replace that with yours.", name)
            edited[name] = value
        return edited

    def was_edited(self, name: str) -> bool:
        typed = _fingerprint(self.cleaned_data.get(name))
        return name in self.fields and typed != self._shown.get(name, _fingerprint(None))

    def _clash(self, name: str) -> str:
        if name not in self.fields:
            return f"Somebody changed the {name.replace('_', ' ')} after you opened this page."
        stored = _text(self.initial.get(name))
        stored = dict(getattr(self.fields[name], "choices", ())).get(stored, stored)
        now = f"It is now “{stored}”." if stored else "It is now blank."
        return f"Somebody changed this after you opened the page. {now}"


def _fingerprint(value: object) -> str:
    return sha256(_text(value).encode(errors="replace")).hexdigest()[:12]


def _text(value: object) -> str:
    """The same for a stored value and for that value after a trip through the browser."""
    if value is None or value is False:
        return ""
    if isinstance(value, list | tuple | set | QuerySet):
        return ", ".join(sorted(map(_text, value)))
    return str(value.pk if isinstance(value, Model) else value).replace("\r\n", "\n").strip()
