from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from contest.domain.errors import Invalid
from contest.domain.puzzles.answers import Answer, Data, ask
from contest.domain.puzzles.night_king import MAX_SEED, Outlook, Samples, Simulation, read_seed
from contest.http.visitors import client_ip
from contest.web.puzzles import night_king_pictures as pictures
from contest.web.puzzles.sections import Section, attempt, refuse, status_of, text_field, typed_in
from engine.puzzles.night_king.battle import (
    FAIR,
    MAX_DEAD,
    MAX_EXACT_ARMY,
    MAX_LIVING,
    MAX_RECURRENCE_LIVING,
    MAX_SIMULATED_DUELS,
    most_battles,
)

_PAGE = "puzzles/night_king.html"
_OPENING_BATTLE = {"dead": "10", "living": "100"}


class BattleForm(forms.Form):
    dead = text_field("The dead", f"Up to {MAX_DEAD:,}.", inputmode="numeric")
    living = text_field(
        "The living",
        f"Up to {MAX_LIVING:,}, or {MAX_RECURRENCE_LIVING:,} if the chances are changed. "
        "Blank sends the break-even army.",
        inputmode="numeric",
    )
    win = text_field("Chance the living win a duel", "From 0 to 1, such as 0.55 or 2/3.")
    rise = text_field("Chance the fallen rise", "1 if all of them do, and 0 if none.")


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    typed = typed_in(request, [*BattleForm.base_fields, "seed", "battles", "run"])
    if "dead" not in typed:
        typed = _OPENING_BATTLE | typed
    form = BattleForm({"win": str(FAIR.win), "rise": str(FAIR.rise)} | typed)
    try:
        question = Outlook.read(typed)
        seed, run = read_seed(typed), read_seed(typed, "run")
    except Invalid as refusal:
        return refuse(request, _PAGE, form, refusal)

    ip = client_ip(request)
    outlook = attempt(lambda: ask(question, ip))
    context: Data = {"form": form, "state": typed, "outlook": outlook}
    if not (odds := outlook.data):
        return render(request, _PAGE, context, status=status_of(outlook))

    def simulate() -> Answer:
        battles = typed.get("battles", "")
        return ask(Simulation.of(question, odds["living"], run, battles), ip)

    part = request.GET.get("part")
    # Only the battle that everybody shares is simulated unasked, since each one is a job.
    simulates = "battles" in typed or question == Outlook.read(_OPENING_BATTLE)
    simulation = attempt(simulate) if simulates and part != "samples" else Section()
    context |= {
        "odds": odds,
        "simulation": simulation,
        "can_simulate": most_battles(odds["living"], question.dead, question.duel) > 0,
        "most_duels": MAX_SIMULATED_DUELS,
        "next_run": (run + bool(simulation.data)) % MAX_SEED,
    }
    if part == "simulation":
        template = "puzzles/night_king/simulation.html"
        return render(request, template, context, status=status_of(simulation))

    samples = attempt(lambda: ask(Samples.of(question, odds["living"], seed), ip))
    context |= {
        "samples": samples,
        "next_seed": (seed + 1) % MAX_SEED,
        "sample_charts": samples.data and pictures.sample_charts(samples.data["battles"]),
    }
    if part == "samples":
        template = "puzzles/night_king/samples.html"
        return render(request, template, context, status=status_of(samples))

    context |= {
        "is_original": question.duel == FAIR,
        "most_exact": MAX_EXACT_ARMY,
        "most_recurrence": MAX_RECURRENCE_LIVING,
        "heat_map": pictures.heat_map(odds),
        "guess_charts": pictures.guess_charts(odds["grid"]["even_line"]),
    }
    return render(request, _PAGE, context, status=status_of(simulation, samples))
