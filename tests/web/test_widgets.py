from bs4 import BeautifulSoup
from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.signals import template_rendered

from contest.domain.errors import Invalid
from contest.web.forms import refusals_on
from contest.web.widgets import plain_text_input

RUDE = "\"<b>&'"


class Sample(forms.Form):
    text = forms.CharField(label=RUDE, help_text=RUDE, widget=forms.TextInput({"title": RUDE}))
    number = forms.IntegerField(min_value=0)
    email = forms.EmailField(required=False, disabled=True)
    secret = forms.CharField(widget=forms.PasswordInput)
    hidden = forms.CharField(widget=forms.HiddenInput)
    tick = forms.BooleanField()
    day = forms.DateField()
    file = forms.FileField(widget=forms.FileInput)
    essay = forms.CharField(widget=forms.Textarea)
    choice = forms.ChoiceField(choices=[("", "None"), (RUDE, [(RUDE, RUDE), (2, 2)])])


def elements(field):
    found = BeautifulSoup(str(field), "html.parser").find_all()
    return [(tag.name, tag.attrs, None if tag.find() else tag.text) for tag in found]


def test_controls_are_what_djangos_templates_would_write():
    for data in None, dict.fromkeys(Sample.base_fields, RUDE) | {"number": 0, "essay": "\n<"}:
        for ours, theirs in zip(
            Sample(data), Sample(data, renderer=DjangoTemplates()), strict=True
        ):
            theirs.build_widget_attrs = ours.build_widget_attrs
            assert elements(ours) == elements(theirs)


def test_a_plain_text_input_is_what_django_would_write():
    for value in None, "", 0, 2.5, RUDE:
        form = forms.Form(initial={"a": value}, prefix="p", renderer=DjangoTemplates())
        form.fields["a"] = forms.CharField(required=False, widget=forms.TextInput({"title": RUDE}))
        assert elements(plain_text_input(form["a"])) == elements(form["a"])


def test_a_field_keeps_its_words_as_text_and_needs_no_template():
    used = []

    def note(template, **_):
        used.append(template.name)

    template_rendered.connect(note)
    page = BeautifulSoup(str(Sample()), "html.parser")
    template_rendered.disconnect(note)
    assert page.label.text == page.select_one(".help").text == RUDE
    assert used == ["forms/form.html", "forms/errors.html"]


def test_a_refusal_names_a_field_by_its_label():
    form = forms.Form({})
    form.fields["time_zone"] = forms.CharField(required=False)
    with refusals_on(form):
        raise Invalid("time_zone is “Mars”; it must be a time zone", "time_zone")
    assert form.errors["time_zone"] == ["Time zone is “Mars”; it must be a time zone"]
