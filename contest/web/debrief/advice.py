"""An entry's review, in sentences and a chart."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from contest.domain import wording
from contest.domain.debrief.review import Debrief
from contest.web.charts import Chart
from contest.web.debrief.drawing import by_castle, heat_chart, number
from engine.analysis.moves import Scope
from engine.analysis.profiles import noticeable_steps
from engine.analysis.review import CastleReview, Review, Shift
from engine.describe import castles_in_words
from engine.ranking import match_points
from engine.rules import Rules

_MAX_REMARKS = 4


@dataclass(frozen=True)
class Advice:
    debrief: Debrief
    review: Review

    @property
    def rules(self) -> Rules:
        return self.debrief.rules

    def percentile(self) -> str:
        share = self.debrief.percentile or 0
        return wording.percent(share / 100, places=1 if share % 1 else 0)

    def castles(self) -> list[tuple[str, CastleReview]]:
        return [(self._label(at), castle) for at, castle in enumerate(self.review.castles)]

    def chances(self) -> list[tuple[str, float, float]]:
        """In a lottery: each castle, the soldiers there, and their mean chance of taking it."""
        pairs = zip(self.debrief.standing.entry.allocation, self.review.chances, strict=True)
        return [(self._label(at), soldiers, chance) for at, (soldiers, chance) in enumerate(pairs)]

    def _label(self, castle: int) -> str:
        return wording.worded(self.rules.castle_label(castle))

    def chart(self) -> Chart:
        mine, spread = self.debrief.standing.entry.allocation, self.review.spread
        return heat_chart(
            _("The plan against the field"),
            _("The stronger the blue, the more opponents sent that many soldiers."),
            self.rules,
            spread,
            by_castle(_("The median opponent"), spread.medians, "dashed", "ink"),
            by_castle(_("This plan"), mine, "dots"),
        )

    def move(self) -> str:
        return move_in_words(self.review.move, self.review.scope, self.rules)

    def gain(self) -> str:
        move, standing = self.review.move, self.debrief.standing
        assert move is not None
        if self.rules.ranking == "mean_points" or standing.wins is None or standing.ties is None:
            more = move.mean_points - standing.mean_points
            more = round(more, 2) if more >= 0.01 else float(f"{more:.2g}")
            count = wording.countable(more)
            text = ngettext("%(n)s more point a battle", "%(n)s more points a battle", count)
        elif self.rules.ranking == "wins":
            more = move.wins - standing.wins
            text = ngettext("%(n)s more win", "%(n)s more wins", wording.countable(more))
        else:
            wins, ties = move.wins - standing.wins, move.ties - standing.ties
            more = match_points(wins, ties, -wins - ties, self.rules)
            count = wording.countable(more)
            text = ngettext("%(n)s more match point", "%(n)s more match points", count)
        return text % {"n": number(more, 8)}

    @property
    def castles_decide(self) -> bool:
        """False where a formula pays for soldiers, so that a castle's result says little."""
        return not re.search(r"\b(mine|theirs|lead)\b", self.rules.formula or "", re.IGNORECASE)

    @property
    def taking_pays(self) -> bool:
        """False where a tie is as good as a win, as for a defender who only has to hold."""
        return bool(re.search(r"\b(won|share)\b", self.rules.formula or "won", re.IGNORECASE))

    def wasted(self) -> list[tuple[str, str]]:
        least = noticeable_steps(self.rules) / self.rules.steps_per_soldier
        castles = sorted(self.castles(), key=lambda each: -each[1].spare)[:_MAX_REMARKS]
        remarks = {label: self._waste(castle) for label, castle in castles if castle.spare >= least}
        label, widest = max(self.castles(), key=lambda each: each[1].surplus * each[1].won)
        if widest.surplus >= least:
            text = _("When it won here, the soldiers to spare averaged %(n)s.")
            remarks.setdefault(label, text % {"n": number(widest.surplus)})
        return list(remarks.items())

    def short(self) -> list[tuple[str, str]]:
        castles = [(label, castle) for label, castle in self.castles() if castle.short_by]
        castles.sort(key=lambda each: -each[1].value * each[1].would_take / each[1].short_by)
        return [(label, self._shortfall(castle)) for label, castle in castles[:_MAX_REMARKS]]

    def _shortfall(self, castle: CastleReview) -> str:
        return ngettext(
            "Sending %(more)s more would have taken it from %(n)s more opponent.",
            "Sending %(more)s more would have taken it from %(n)s more opponents.",
            castle.would_take,
        ) % {"more": number(castle.short_by, 2), "n": number(castle.would_take)}

    def _waste(self, castle: CastleReview) -> str:
        text = _("Sending %(fewer)s fewer would have changed no result there.")
        if castle.spare_changes:
            text = ngettext(
                "Sending %(fewer)s fewer would have changed the result there in %(n)s battle.",
                "Sending %(fewer)s fewer would have changed the result there in %(n)s battles.",
                castle.spare_changes,
            )
        return text % {"fewer": number(castle.spare, 2), "n": number(castle.spare_changes)}


def move_in_words(move: Shift | None, scope: Scope, rules: Rules) -> str:
    def place(castle: int | None) -> str:
        if castle is None:
            return _("the reserve")
        return wording.worded(castles_in_words([castle], rules))

    if move is None and scope.is_exhaustive:
        return _("No single move would have done better.")
    if move is None:
        return _("No move that we tried would have done better.")
    return ngettext(
        "Move %(n)s soldier from %(source)s to %(target)s.",
        "Move %(n)s soldiers from %(source)s to %(target)s.",
        wording.countable(move.soldiers),
    ) % {"n": number(move.soldiers, 2), "source": place(move.source), "target": place(move.target)}
