"""The common form controls as HTML, written directly: a template for each is several times slower.

Each writer takes the context of the template that it replaces. A test compares them with Django's.
"""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.html import conditional_escape

Context = Mapping[str, Any]

FIELD_GROUP = "field group"
_INPUT_TYPES = ("text", "number", "email", "url", "password", "hidden", "checkbox", "date", "file")


class Field(forms.BoundField):
    """The first field with an error takes the focus, which brings it into view."""

    def build_widget_attrs(self, attrs: Any, widget: forms.Widget | None = None) -> Any:
        attrs = super().build_widget_attrs(attrs, widget)
        errors = self.form.errors
        if self.name in errors and NON_FIELD_ERRORS not in errors:
            attrs["autofocus"] = self.name == next(iter(errors))
        return attrs


def _escaped(value: Any) -> str:
    return escape(value) if type(value) is str else conditional_escape(value)


def _attributes(attrs: Context) -> str:
    return "".join(
        f" {name}" if value is True else f' {name}="{_escaped(value)}"'
        for name, value in attrs.items()
        if value is not False
    )


def _input(context: Context) -> str:
    widget = context["widget"]
    value = "" if widget["value"] is None else f' value="{escape(str(widget["value"]))}"'
    name, rest = escape(widget["name"]), _attributes(widget["attrs"])
    return f'<input type="{widget["type"]}" name="{name}"{value}{rest}>'


def plain_text_input(field: forms.BoundField) -> str:
    """An optional text field with no errors or help, skipping the contexts that Django builds."""
    widget = field.field.widget
    value, attrs = widget.format_value(field.value()), widget.attrs | {"id": field.auto_id}
    control = {"type": "text", "name": field.html_name, "value": value, "attrs": attrs}
    return _input({"widget": control})


def _textarea(context: Context) -> str:
    widget = context["widget"]
    name, rest = escape(widget["name"]), _attributes(widget["attrs"])
    # Browsers drop the first line break, which must not be one that was typed.
    return f'<textarea name="{name}"{rest}>\n{escape(widget["value"] or "")}</textarea>'


def _select(context: Context) -> str:
    widget, parts = context["widget"], []
    for group, options, _ in widget["optgroups"]:
        html = "".join(
            f'<option value="{escape(str(option["value"]))}"{_attributes(option["attrs"])}>'
            f"{conditional_escape(option['label'])}</option>"
            for option in options
        )
        parts.append(f'<optgroup label="{escape(str(group))}">{html}</optgroup>' if group else html)
    name, rest = escape(widget["name"]), _attributes(widget["attrs"])
    return f'<select name="{name}"{rest}>{"".join(parts)}</select>'


def _field_group(context: Context) -> str:
    field: forms.BoundField = context["field"]
    label, notes = conditional_escape(field.label), str(field.errors) if field.errors else ""
    if field.help_text:
        help_text = conditional_escape(field.help_text)
        notes += f'\n<div class="help" id="{field.auto_id}_helptext">{help_text}</div>'
    if field.use_fieldset:
        return f'<fieldset class="field choices"><legend>{label}</legend>{field}{notes}</fieldset>'
    if field.widget_type == "checkbox":
        control = f'<label class="check">{field} {label}</label>'
    else:
        control = f'<label for="{field.id_for_label}">{label}</label>{field}'
    return f'<div class="field">{control}\n{notes}</div>'


WRITERS: dict[str, Callable[[Context], str]] = {
    **{f"django/forms/widgets/{kind}.html": _input for kind in _INPUT_TYPES},
    "django/forms/widgets/textarea.html": _textarea,
    "django/forms/widgets/select.html": _select,
    FIELD_GROUP: _field_group,
}
