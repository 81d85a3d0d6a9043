import numpy as np
import pytest

from engine_ext.offload.policy import Usage, choose_swaps
from engine_ext.offload.ranking import Ranking
from engine_ext.offload.routes import Costs, choose_route, cpu_share, link_quotas
from engine_ext.weights.model_file import open_model
from tests.support.tiny_models import FLASH_NEXT, TINY


def used(*spells, experts=8):
    """Each spell is some experts, and for how many tokens they are all picked."""
    usage = Usage(experts)
    for picks, tokens in spells:
        for _ in range(tokens):
            usage.observe(np.array(picks), 1)
        usage.rates()
    return usage


def swaps(usage, inside, free=0, most=8):
    outside = np.setdiff1d(np.arange(len(usage.rates())), inside)
    chosen = choose_swaps(usage.rates(), usage.sample_size(), np.array(inside), outside, free, most)
    return chosen.newcomers, chosen.victims


def test_rates_are_chances_for_a_token():
    np.testing.assert_allclose(used(([0, 3], 50)).rates(), [1, 0, 0, 1, 0, 0, 0, 0], atol=1e-5)


def test_a_new_topic_soon_outweighs_a_long_old_one():
    usage = used(([0], 2000), ([1], 300))
    assert usage.rates()[1] > usage.rates()[0] > usage.rates()[2]
    assert usage.lasting_rates()[0] > usage.lasting_rates()[1]


def test_the_best_absent_replace_the_worst_resident():
    usage = used(([0, 5, 6], 30), ([0, 1, 5], 10))
    assert swaps(usage, [0, 1, 2]) == ([5, 6], [2, 1])
    assert swaps(usage, [0, 1, 2], most=1) == ([5], [2])
    assert swaps(usage, [0, 1], free=1) == ([5, 6], [1])


def test_chance_alone_causes_few_swaps():
    rng, usage, copies = np.random.default_rng(0), Usage(512), 0
    inside = list(range(256))
    for token in range(1, 2001):
        usage.observe(rng.choice(512, 10, replace=False), 1)
        if token % 8 == 0:
            newcomers, victims = swaps(usage, inside, most=400)
            inside = [*set(inside) - set(victims), *newcomers]
            copies += len(newcomers) * (token > 1000)
    assert copies / 1000 < 0.4  # of five misses a token


@pytest.mark.parametrize(
    ("link", "processor", "route", "of_six"),
    [
        (1e-3, 5e-5, "cpu", 0),
        (1e-4, 1e-4, "both", 3),
        (3e-5, 6e-5, "both", 4),
        (3e-5, 1e-3, "mirror", 6),
    ],
)
def test_the_route_follows_the_costs(link, processor, route, of_six):
    costs = Costs(link, processor)
    assert choose_route(costs, used=10, miss_rate=0.5) == route
    assert link_quotas("auto", 10, costs)[6] == of_six
    assert 0 < link_quotas("both", 10, costs)[6] < 6


def test_rare_misses_keep_the_window_in_one_graph():
    assert choose_route(Costs(1e-4, 5e-5), used=10, miss_rate=0.01) == "mirror"


def test_the_processor_takes_a_prompts_least_picked_experts_until_both_sides_end_together():
    picks = np.array([1] * 10 + [11] * 10)
    assert cpu_share(Costs(link=1, cpu=1), picks, absent=20) == 10
    assert cpu_share(Costs(link=1, cpu=100), picks, absent=20) == 0
    assert cpu_share(Costs(link=100, cpu=1), picks, absent=25) == 20


def test_a_ranking_is_kept_for_each_model(tmp_path):
    rates = np.random.default_rng(0).random((4, 8), np.float32)
    Ranking(tmp_path / "new", open_model(FLASH_NEXT)).store(rates)
    np.testing.assert_array_equal(
        Ranking(tmp_path / "new", open_model(FLASH_NEXT)).load((4, 8)), rates
    )
    assert Ranking(tmp_path / "new", open_model(TINY["qwen4exp"])).load((4, 8)) is None


@pytest.mark.parametrize("data", [b"", b"\0" * 127, b"\0" * 132, b"\xff" * 128])
def test_a_damaged_ranking_is_ignored(tmp_path, data):
    ranking = Ranking(tmp_path, open_model(FLASH_NEXT))
    ranking.store(np.zeros((4, 8), np.float32))
    (path,) = tmp_path.iterdir()
    path.write_bytes(data)
    assert ranking.load((4, 8)) is None


def test_a_ranking_that_cannot_be_stored_does_no_harm(tmp_path):
    (tmp_path / "file").touch()
    ranking = Ranking(tmp_path / "file", open_model(FLASH_NEXT))
    ranking.store(np.zeros((4, 8), np.float32))
    assert ranking.load((4, 8)) is None
