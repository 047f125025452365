from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from contest.domain.errors import Invalid, refusing_bad_input
from contest.domain.puzzles import spy
from contest.domain.puzzles.answers import Answer, Data, ask
from contest.http.visitors import client_ip
from contest.web.entries.typed_plan import plain_number, spread
from contest.web.puzzles import spy_pictures as pictures
from contest.web.puzzles.sections import attempt, refuse, status_of, text_field, typed_in
from engine.plans import to_allocation
from engine.puzzles.errors import whole_number
from engine.rules import Rules


class GameForm(forms.Form):
    castles = text_field("Castle values", "Whole numbers, with commas between them.")
    soldiers = text_field("Defender’s soldiers", "Up to a billion.", inputmode="numeric")
    capture_margin = text_field("Lead that takes a castle", "Left blank, any lead will do.")
    step = forms.CharField(
        label="Soldiers come in",
        required=False,
        widget=forms.Select(choices=[("1", "Ones"), ("0.1", "Tenths"), ("0.01", "Hundredths")]),
    )
    castle_tie = forms.CharField(
        label="A tied castle",
        required=False,
        widget=forms.Select(choices=[("split", "Is shared"), ("nobody", "Goes to nobody")]),
    )


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    typed = typed_in(request, [*spy.GAME_KEYS, *spy.UNPLAIN_KEYS, "defence", "placed"])
    standard = Rules()
    form = GameForm({"castles": _listed(standard.castles), "soldiers": standard.soldiers} | typed)
    try:
        rules = spy.read_game(typed)
        with refusing_bad_input():
            placed = whole_number("placed", typed.get("placed", rules.soldiers), 0, rules.soldiers)
    except Invalid as refusal:
        return refuse(request, "puzzles/spy.html", form, refusal)

    if len(cells := request.GET.getlist("defence")) > 1:
        cells = [plain_number(cell.strip(), rules) for cell in spread(cells, rules)]
        typed["defence"] = ",".join(cell.replace(",", " ") for cell in cells)
    ip = client_ip(request)
    starts = _starting_points(rules)
    defence = typed.get("defence", starts["Spread evenly"])

    def attack_typed() -> Answer:
        return spy.attack_on(spy.read_defence(defence, rules), rules, ip)

    attack = attempt(attack_typed)
    best = attempt(lambda: ask(spy.BestDefence.of(rules), ip))
    if best.data:
        name = "The best" if best.data["exact"] else "The best found"
        starts[name] = _listed(best.data["defence"])
    context: Data = {
        "state": typed,
        "rules": rules,
        "attack": attack,
        "best": best,
        "starts": starts,
        "board": pictures.board(defence, attack.data, rules),
        "unplaced": attack.data and round(rules.soldiers - sum(attack.data["defence"]), 2),
    }
    if request.GET.get("part") == "attack":
        return render(request, "puzzles/spy/attack.html", context, status=status_of(attack))

    greedy = attempt(lambda: ask(spy.GreedyDefence.of(rules), ip))
    context |= {"form": form, "greedy": greedy, "is_standard": rules == standard}
    if best.data:
        context["curve"] = pictures.curve(best.data, rules)
        context["proof"] = pictures.proof(best.data["certificate"], rules)
    if greedy.data:
        context["growth"] = pictures.growth(greedy.data, placed, rules)
    return render(request, "puzzles/spy.html", context, status=status_of(attack, best))


def _starting_points(rules: Rules) -> dict[str, str]:
    count = rules.castle_count
    share, spare = divmod(rules.army, count)
    even = [share + (castle >= count - spare) for castle in range(count)]
    dearest = rules.castles.index(max(rules.castles))
    massed = [rules.army * (castle == dearest) for castle in range(count)]
    plans = {"Empty": [0] * count, "Spread evenly": even, "All in one": massed}
    return {name: _listed(to_allocation(plan, rules)) for name, plan in plans.items()}


def _listed(numbers: list[float] | tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))
