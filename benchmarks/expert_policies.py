"""Replays Granite's real routing against expert cache policies, beside the best possible.

    python -m benchmarks.expert_policies granite-Q8_0.gguf

The model reads prose and code from this repository, in windows, and its picks are recorded. Each
policy is then scored on the texts in turn, as a user who changes the subject would give them. A
ranking is what the engine stores: here, from other texts of both kinds.
"""

import argparse
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_ROLLBACK
from engine_ext.config import EngineOptions
from engine_ext.engine import Engine
from engine_ext.load import load_engine
from engine_ext.offload import adaptation, body
from engine_ext.offload.policy import Rates, Usage, choose_swaps

ROOT = Path(__file__).resolve().parents[1]
TEXTS = {  # for the ranking, and for the score
    "prose": ("LICENSE", "resources/fonts/LICENSE.txt", "tests/fixtures/prose.txt"),
    "code": ("app/conversations/store.py", "engine_ext/native/sampler.cpp", "app/files.py"),
}
SHARES = (0.19, 0.5)  # of the experts in VRAM, as Flash-Next has on 12 and 24 GB
LAG = 3  # tokens from the choice of a swap to its landing

Trace = NDArray[np.intp]  # [tokens, picks of all layers], as ids among all the model's experts
Outcome = tuple[NDArray[np.intp], int]  # each token's hits, and the experts copied in
Policy = Callable[[Trace, int, Rates], Outcome]


def record_routing(engine: Engine, text: str, most_tokens: int) -> Trace:
    (cache,) = engine.executor.experts.caches
    windows: list[Trace] = []

    def note(picks: Trace, tokens: int) -> None:
        by_token = picks.reshape(cache.shape[0], tokens, -1).transpose(1, 0, 2)
        windows.append(by_token.reshape(tokens, -1))

    with (
        closing(engine.feeder()) as feeder,
        patch.object(cache.usage, "observe", note),
        patch.object(body, "STEPS_PER_LOOK", 1),
    ):
        tokens = np.array(engine.tokenizer.encode(text)[:most_tokens])
        list(feeder.feed(tokens, chunk=MAX_ROLLBACK))
        engine.executor.experts.tally()
    return np.concatenate(windows)


def _best(rates: Rates, slots: int) -> NDArray[np.bool_]:
    resident = np.zeros(len(rates), bool)
    resident[np.argsort(-rates, kind="stable")[:slots]] = True
    return resident


def _rates(trace: Trace, experts: int) -> Rates:
    return (np.bincount(trace.ravel(), minlength=experts) / len(trace)).astype(np.float32)


def _unranked(experts: int) -> Rates:
    return np.random.default_rng(0).random(experts, np.float32)


def fixed_unranked(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    return fixed_ranked(trace, slots, _unranked(len(ranking)))


def fixed_ranked(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    return _best(ranking, slots)[trace].sum(axis=1), 0


def fixed_with_hindsight(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    return fixed_ranked(trace, slots, _rates(trace, len(ranking)))


def least_recently_used(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    held = OrderedDict.fromkeys(np.flatnonzero(_best(ranking, slots)).tolist())
    hits = np.zeros(len(trace), np.intp)
    for token, picks in enumerate(trace.tolist()):
        for expert in picks:
            hits[token] += expert in held
            held[expert] = None
            held.move_to_end(expert)
            if len(held) > slots:
                held.popitem(last=False)
    return hits, int(trace.size - hits.sum())


def ours_cold(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    return _ours(trace, _best(_unranked(len(ranking)), slots), Usage(len(ranking)))


def ours_ranked(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    return _ours(trace, _best(ranking, slots), Usage(len(ranking), ranking))


def _ours(trace: Trace, resident: NDArray[np.bool_], usage: Usage) -> Outcome:
    hits, copied = np.zeros(len(trace), np.intp), 0
    landing: list[int] = []
    for token, picks in enumerate(trace):
        hits[token] = resident[picks].sum()
        usage.observe(picks, 1)
        if (token + 1) % adaptation.STEPS_PER_CHOICE == 0:
            sides = np.flatnonzero(resident), np.flatnonzero(~resident)
            swaps = choose_swaps(
                usage.rates(), usage.sample_size(), *sides, 0, adaptation.MAX_SWAPS
            )
            resident[swaps.victims], landing = False, swaps.newcomers
            copied += len(landing)
        elif (token + 1) % adaptation.STEPS_PER_CHOICE == LAG:
            resident[landing] = True
    return hits, copied


def clairvoyant(trace: Trace, slots: int, ranking: Rates) -> Outcome:
    """Belady's rule: of the residents and the misses, keep those that are needed soonest."""
    next_uses = np.empty_like(trace)
    needed_at = np.full(len(ranking), len(trace))
    for token in reversed(range(len(trace))):
        next_uses[token], needed_at[trace[token]] = needed_at[trace[token]], token
    resident = _best(-needed_at.astype(np.float32), slots)
    hits, copied = np.zeros(len(trace), np.intp), 0
    for token, picks in enumerate(trace):
        hits[token] = resident[picks].sum()
        needed_at[picks] = next_uses[token]
        worth = np.where(resident, 0.5, -np.inf) - needed_at  # a resident wins a tie
        worth[picks] = np.maximum(worth[picks], -needed_at[picks])
        kept = _best(worth.astype(np.float32), slots)
        copied, resident = copied + int((kept & ~resident).sum()), kept
    return hits, copied


POLICIES: dict[str, Policy] = {
    "Fixed, no ranking": fixed_unranked,
    "Fixed, by the ranking": fixed_ranked,
    "Least recently used": least_recently_used,
    "Ours, no ranking": ours_cold,
    "Ours, from the ranking": ours_ranked,
    "Best fixed set, with hindsight": fixed_with_hindsight,
    "Best possible, knowing every pick ahead": clairvoyant,
}


def table(ranked_on: Trace, scored: dict[str, Trace], experts: int) -> Iterator[str]:
    trace, ranking = np.concatenate(list(scored.values())), _rates(ranked_on, experts)
    ends = np.cumsum([len(each) for each in scored.values()])[:-1]
    columns = [f"{s:.0%}: {what}" for s in SHARES for what in (*scored, "copies a token")]
    yield f"| Policy | {' | '.join(columns)} |"
    yield "|---" * (len(columns) + 1) + "|"
    for name, policy in POLICIES.items():
        cells = []
        for share in SHARES:
            hits, copied = policy(trace, round(share * experts), ranking)
            cells += [f"{part.mean() / trace.shape[1]:.1%}" for part in np.split(hits, ends)]
            cells.append(f"{copied / len(trace):.1f}")
        yield f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokens", type=int, default=768, help="the most from each text")
    arguments = parser.parse_args()
    options = EngineOptions(device="cpu", context=max(16, arguments.tokens), spec=0)
    with load_engine(arguments.model, options) as engine:
        experts = engine.executor.experts.caches[0].store.directory.sizes.size
        traces = {
            kind: [record_routing(engine, (ROOT / n).read_text(), arguments.tokens) for n in names]
            for kind, names in TEXTS.items()
        }
    ranked_on = np.concatenate([each[0] for each in traces.values()])
    scored = {kind: np.concatenate(each[1:]) for kind, each in traces.items()}
    print(", ".join(f"{len(trace):,} tokens of {kind}" for kind, trace in scored.items()))
    print(*table(ranked_on, scored, experts), sep="\n")


if __name__ == "__main__":
    main()
