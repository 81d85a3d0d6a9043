"""The scheduler and the pools, under random arrivals, aborts and exhaustion."""

import random
from collections import Counter, defaultdict

import pytest

from engine_ext.config import EngineConfig, EngineOptions, KVType, SamplingParams
from engine_ext.events import Finished, Sampled
from engine_ext.kv.host_cache import HostCache
from engine_ext.kv.prefix_cache import PrefixCache
from engine_ext.request import Priority, Request
from engine_ext.scheduler.drafter import Drafter
from engine_ext.scheduler.scheduler import Scheduler
from engine_ext.sequence import RELEASED, Sequence
from tests.support.fake_executor import LAYERS, FakeExecutor, continuation

CONTEXT = 160
END = 9  # among a prompt's tokens; the model never writes it


class World:
    def __init__(self, config, *, ram=1 << 20, spec=0, recurrent=False, windows=(), max_slots=64):
        self.config = config
        self.executor = FakeExecutor(
            config, recurrent=recurrent, windows=windows, max_slots=max_slots
        )
        self.cache = PrefixCache(config, self.executor, HostCache(ram))
        drafter = Drafter(None, EngineOptions(spec=spec))
        self.scheduler = Scheduler(config, LAYERS, self.cache, drafter)
        self.requests, self.events, self.ended = [], defaultdict(list), []
        self.chunks = defaultdict(set)

    def add(self, prompt, count, **more):
        sampling = SamplingParams(max_tokens=count)
        self.requests.append(Request(prompt, sampling, end_ids=frozenset({END}), **more))
        self.scheduler.add(Sequence(self.requests[-1], self.config, len(self.requests) - 1))

    def step(self):
        if batch := self.scheduler.next_batch():
            if span := batch.prefill:
                self.chunks[span.seq.id].add((span.start, span.end))
            self.scheduler.apply(batch, self.executor.execute(batch))
        else:
            assert not self.scheduler.replies, "a request waits, and nothing runs"
        for id, event in self.scheduler.take_events():
            assert id not in self.ended
            self.events[id].append(event)
            self.ended += [id] * isinstance(event, Finished)
        self.assert_blocks_are_counted()

    def finish(self):
        for _ in range(20_000):
            self.step()
            if not self.scheduler.replies:
                return
        raise AssertionError("the requests never end")

    def written(self, id):
        return [each.token for each in self.events[id] if isinstance(each, Sampled)]

    def assert_blocks_are_counted(self):
        seqs = [each.seq for each in self.scheduler.replies.values() if each.seq.block_tables]
        assert len(seqs) <= self.config.parallel
        for group, pool in enumerate(self.cache.pools):
            held = Counter(b for seq in seqs for b in seq.block_tables[group] if b != RELEASED)
            assert pool._references == [held[block] for block in range(pool.size)]
            assert pool.available == pool.size - len(held)
            for seq in seqs:
                own = seq.block_tables[group][seq.num_computed // self.config.block_size :]
                assert all(held[block] == 1 for block in own), (
                    "a block is shared while it is written"
                )


def random_world(dice):
    config = EngineConfig(
        CONTEXT,
        chunk=dice.choice([5, 20, 64]),
        kv=KVType.F16,
        parallel=dice.choice([1, 3, 8]),
        spare_blocks=dice.choice([0, 0, 6]),
        block_size=dice.choice([4, 16, 64]),
        full_windows=dice.choice([None, 1]),
    )
    return World(
        config,
        ram=dice.choice([0, 2000, 1 << 20]),
        spec=dice.choice([0, None, 7]),
        recurrent=dice.random() < 0.5,
        windows=dice.choice([(), (), (24,), (5, 50)]),
        max_slots=dice.choice([1, 2, 64]),
    )


def random_prompt(dice, world):
    """Often the start of an earlier conversation."""
    start = []
    if world.requests and dice.random() < 0.7:
        id = dice.randrange(len(world.requests))
        start = [*world.requests[id].token_ids, *world.written(id)]
        start = start[: dice.choice([len(start), dice.randrange(len(start) + 1)])]
    tail = dice.choices([0, 1, 2, END], [9, 9, 9, 1], k=dice.choice([0, 1, 9, 40, 120]))
    return (start + tail)[:CONTEXT] or [1]


@pytest.mark.parametrize("seed", range(150))
def test_every_request_ends_with_its_own_text_and_nothing_leaks(seed):
    dice = random.Random(seed)
    world = random_world(dice)
    while len(world.requests) < 14:
        if dice.random() < 0.25:
            priority = dice.choices(list(Priority), [4, 1])[0]
            prompt, count = random_prompt(dice, world), dice.choice([1, 5, 30, 100])
            world.add(prompt, count, priority=priority, client=dice.choice("abc"))
        if (replies := list(world.scheduler.replies.values())) and dice.random() < 0.04:
            seq = dice.choice(replies).seq
            seq.cancel.set() if dice.random() < 0.5 else world.scheduler.abort(seq.id)
        if not replies:
            world.cache.checkpoints.slots.shrink()
        world.step()
    world.finish()

    assert sorted(world.ended) == list(range(14))
    for id, request in enumerate(world.requests):
        count = min(request.sampling.max_tokens, CONTEXT + 1 - len(request.token_ids))
        expected, written = continuation(request.token_ids, count), world.written(id)
        is_cut = world.events[id][-1].reason == "cancelled"
        assert written == (expected[: len(written)] if is_cut else expected)
    world.cache.checkpoints.slots.shrink()
    assert len(world.executor.slots) == 1
    assert world.cache.host.ram_bytes <= world.cache.host.budget


def plain_world(**changes):
    return World(
        EngineConfig(CONTEXT, 20, KVType.F16, **{"parallel": 8, "block_size": 4} | changes)
    )


def test_company_never_moves_the_ends_of_a_prompts_chunks():
    alone, together = plain_world(), plain_world()
    for world, others in (alone, 0), (together, 3):
        world.add([2] * 90, 60)
        for other in range(others):
            world.add([other % 2, other // 2] * 20, 40)
        world.finish()
    assert together.chunks[0] == alone.chunks[0] == {(n, n + 20) for n in range(0, 80, 20)}


def test_a_sequence_that_is_set_aside_is_not_computed_again_if_there_is_ram():
    world = plain_world(block_size=32)
    for first in range(3):
        world.add([first] * 35, 70)
    replies = list(world.scheduler.replies.values())
    world.finish()
    assert sum(each.preemptions for each in replies) >= 2
    assert world.executor.computed == 3 * (35 + 69)


def test_neither_short_requests_nor_the_window_starve_a_long_prompt():
    world = plain_world()
    world.add([0] * 10, 20, priority=Priority.HIGH)
    world.add([1] * 150, 5, client="agent")
    for step in range(600):
        if len(world.scheduler.replies) < 6:
            world.add([2, step % 3] * 5, 20, priority=Priority(step % 2), client="bot")
        world.step()
    assert 1 in world.ended


def test_the_window_goes_first_and_then_clients_take_turns():
    world = plain_world(parallel=1)
    for client in "aaabb":
        world.add([1, 2], 3, client=client)
    world.add([1, 2], 3, priority=Priority.HIGH)
    world.finish()
    assert world.ended == [5, 0, 3, 1, 4, 2]


def test_a_sliding_window_frees_the_blocks_that_it_has_passed():
    world = World(EngineConfig(1000, 20, KVType.F16, block_size=4), windows=(10,))
    world.add([1] * 500, 400)
    world.finish()
    assert world.written(0) == continuation([1] * 500, 400)
    assert world.cache.pools[1].size < 20
