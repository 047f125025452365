"""The rules editor's check as the organiser types."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from contest.web.rules.forms import RulesForm
from engine.rules import Rules


@require_POST
@login_required
def check_rules(request: HttpRequest) -> HttpResponse:
    """The editor as saving would bring it back. The page's script takes the parts that changed."""
    form = RulesForm(request.POST, rules=Rules())
    form.full_clean()
    return render(request, "rules/_editor.html", {"rules_form": form})
