from dataclasses import replace

import numpy as np
import pytest

from engine.bots.backtest import backtest
from engine.bots.search import find_champion
from engine.bots.settings import BotError, BotSettings
from engine.control import Cancelled
from engine.ranking import place_on_joining
from engine.scoring import play_field, round_robin
from engine.standings import score_field
from tests.engine.bots.games import SMALL, random_field

EARLIER, FIELD = [random_field(SMALL, 5, 1)], random_field(SMALL, 60, 2)
SETTINGS = BotSettings(population=8, generations=3)


def test_the_bot_trains_on_earlier_rounds_alone_and_then_joins():
    shares = []
    result = backtest(SMALL, EARLIER, FIELD, SETTINGS, progress=shares.append)
    assert result.champion == find_champion(SMALL, EARLIER, SETTINGS)
    plan = result.champion.plan
    assert result.place == place_on_joining(plan, FIELD, round_robin(FIELD, SMALL), SMALL)
    tally = play_field(np.array([plan]), FIELD, SMALL)
    assert (result.wins, result.losses, result.entries) == (tally.wins[0], tally.losses[0], 61)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_the_place_follows_the_rounds_format():
    rules = replace(SMALL, format="elimination")
    result = backtest(rules, EARLIER, FIELD, SETTINGS)
    assert result.place == score_field(np.vstack([FIELD, result.champion.plan]), rules).ranks[-1]


def test_it_can_be_cancelled():
    with pytest.raises(Cancelled):
        backtest(SMALL, EARLIER, FIELD, SETTINGS, cancelled=lambda: True)


@pytest.mark.parametrize(("field", "cause"), [(FIELD[:0], "one entry"), (FIELD + 1, "illegal")])
def test_an_unusable_round_is_refused(field, cause):
    with pytest.raises(BotError, match=cause):
        backtest(SMALL, EARLIER, field, SETTINGS)
