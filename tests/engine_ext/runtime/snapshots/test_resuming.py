import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from engine_ext import disk
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.engine import Cancel
from engine_ext.errors import DeviceError
from engine_ext.events import PromptProgress
from engine_ext.request import PromptImage
from engine_ext.runtime import generation
from engine_ext.runtime.snapshots.keeper import _needless
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids, talking

END = 0
CPU = EngineOptions(device="cpu", context=1024, kv="f32", spec=2)
SAMPLING = SamplingParams(temperature=0.3, seed=3, max_tokens=12)


def message(seed, length):
    return [*np.random.default_rng(seed).integers(1, 100, length).tolist(), END]


SYSTEM, OPENING = message(0, 60), [1, 2, 3]
FIRST, OTHER = (SYSTEM + message(seed, 300) + OPENING for seed in (1, 2))


@pytest.fixture(params=[FLASH_NEXT, TINY["qwen3"]], ids=["recurrent", "plain"])
def path(request):
    return request.param


def start(path, options=CPU, **more):
    return talking(path, options, [END], **more)


def last_logits(engine):
    """Of the model and of its draft head, after one more token."""
    sequence = engine.sequence
    (step,) = sequence.feed(np.array([5]))
    rows = [sequence.logits(step, 0)[0]]
    if sequence.head:
        rows.append(sequence.head.logits(sequence.followed_by(6))[-1])
    return rows


def reused(engine, prompt, **more):
    """Also checks that all is then as if the prompt had been read afresh."""
    tokens, finished = reply_ids(engine, prompt, SAMPLING, **more)
    with start(engine.file.path, replace(CPU, snapshot_ram_mib=0)) as fresh:
        assert tokens == reply_ids(fresh, prompt, SAMPLING, pictures=more.get("pictures", ()))[0]
        np.testing.assert_allclose(last_logits(engine), last_logits(fresh), atol=2e-4)
    return finished.reused_tokens


def test_a_follow_up_an_edit_and_a_regeneration_read_only_what_changed(backend, path):
    with start(path, replace(backend, context=1024, kv="f32", spec=2)) as engine:
        answer, _ = reply_ids(engine, FIRST, SAMPLING)
        history = [*FIRST, *answer, END]
        second = history + message(3, 80) + OPENING
        assert reused(engine, second) >= len(history) - 2
        assert reused(engine, second) == len(second) - 1
        assert reused(engine, history + message(4, 50) + OPENING) >= len(history) - 1
        # As when a template leaves the reasoning out of earlier turns.
        assert reused(engine, second[:-1] + message(5, 40) + OPENING) == len(second) - 1
        assert reused(engine, OTHER) >= len(SYSTEM) - 1


def test_callers_who_take_turns_each_keep_their_prefix(path):
    prompts = [message(seed, 280) + OPENING for seed in range(3)]
    with start(path) as engine:
        for turn in range(3):
            for at, prompt in enumerate(prompts):
                assert reused(engine, prompt) >= (len(prompt) - 24 if turn else 0)
                prompts[at] = prompt + message(10 + turn, 20) + OPENING


def test_a_retry_resumes_from_the_abandoned_prompts_checkpoint(path, monkeypatch):
    monkeypatch.setattr(generation, "CHECKPOINT_SECONDS", 0)
    prompt, cancel = message(7, 700)[:-1], Cancel()
    with start(path, replace(CPU, prefill_chunk=100)) as engine:
        run = engine.sequence.runner.run

        def interrupted(*arguments):
            if len(engine.sequence) == 400:
                cancel.set()
            return run(*arguments)

        engine.sequence.runner.run = interrupted
        *_, progress, _, finished = engine.generate(prompt, SAMPLING, cancel)
        assert (progress, finished.reason) == (PromptProgress(400, 700), "cancelled")
        reused(engine, OTHER)
        assert reused(engine, prompt) == 400


def test_two_pictures_never_share_a_prefix():
    def picture(seed):
        vectors = np.random.default_rng(seed).normal(size=(80, 128)).astype(np.float32)
        return [PromptImage(100, vectors, (8, 10))]

    with start(FLASH_NEXT) as engine:
        assert reused(engine, FIRST, pictures=picture(1)) == 0
        assert reused(engine, FIRST, pictures=picture(2)) <= 100
        assert reused(engine, FIRST) <= 100
        assert reused(engine, FIRST, pictures=picture(1)) == len(FIRST) - 1


def files(folder):
    return sorted(each for each in folder.rglob("*") if each.is_file())


@pytest.fixture
def saved(path, tmp_path):
    """The folder of an engine that has had two conversations and one request of nobody's."""
    with start(path, snapshots=tmp_path / "snapshots") as engine:
        reply_ids(engine, FIRST, SAMPLING, owner="first")
        reply_ids(engine, message(8, 300), SAMPLING)
        reply_ids(engine, message(9, 300), SAMPLING, owner="../second")
    return tmp_path / "snapshots"


def test_what_has_an_owner_outlasts_a_restart(path, saved):
    with start(path, replace(CPU, context=512), snapshots=saved) as engine:
        assert reused(engine, FIRST, owner="first") == len(FIRST) - 1
        assert reused(engine, message(9, 300)) == 300
        assert reused(engine, message(8, 300)) == 0


def test_forgetting_deletes_one_conversation_from_disk_and_from_memory(path, saved):
    with start(path, snapshots=saved) as engine:
        reply_ids(engine, FIRST, SAMPLING, owner="first")
        engine.forget("first")
        engine.rest()
        assert list(saved.iterdir()) == [disk.owners_folder(saved, "../second")]
        assert reused(engine, FIRST) == 0


@pytest.mark.parametrize("damage", ["flip", "flip header", "cut", "grow", "empty", "delete"])
def test_a_damaged_piece_is_dropped(path, saved, tmp_path, damage):
    random, counts = np.random.default_rng(0), []
    for number, original in enumerate(files(disk.owners_folder(saved, "first"))):
        copy = shutil.copytree(saved, tmp_path / str(number))
        file, data = copy / original.relative_to(saved), bytearray(original.read_bytes())
        if damage.startswith("flip"):
            data[random.integers(*((56, 68) if "header" in damage else (3000, len(data))))] ^= 0x41
        file.write_bytes({"cut": data[:-9], "grow": data + b"x", "empty": b""}.get(damage, data))
        if damage == "delete":
            file.unlink()
        with start(path, snapshots=copy) as engine:
            counts.append(reused(engine, FIRST))
    assert min(counts) == 0


def test_another_model_or_other_settings_use_nothing(path, saved, tmp_path):
    other = shutil.copy(path, tmp_path / "other.gguf")
    for model, options in (other, CPU), (path, replace(CPU, kv="f16")):
        with start(model, options, snapshots=saved) as engine:
            assert reply_ids(engine, FIRST, SAMPLING)[1].reused_tokens == 0


def test_the_budgets_hold_and_the_latest_conversation_stays(path, tmp_path):
    options = replace(CPU, snapshot_ram_mib=1, snapshot_disk_mib=3)
    with start(path, options, snapshots=tmp_path) as engine:
        for seed in range(20):
            reply_ids(engine, message(seed, 300), SAMPLING, owner=str(seed))
            assert engine._snapshots._store.ram_bytes <= 1 << 20
            assert sum(each.stat().st_size for each in files(tmp_path)) <= 3 << 20
        assert reused(engine, message(18, 300)) == 300
        assert reused(engine, message(0, 300)) == 0
    with start(path, replace(CPU, snapshot_disk_mib=0), snapshots=tmp_path) as engine:
        reply_ids(engine, FIRST, SAMPLING, owner="first")
    assert files(tmp_path) == []


@pytest.mark.parametrize("fault", ["full", "unwritable"])
def test_a_disk_that_takes_nothing_costs_nothing_else(path, tmp_path, monkeypatch, fault):
    if fault == "full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 30))
    else:
        (tmp_path / "snapshots").touch()
    with start(path, snapshots=tmp_path / "snapshots") as engine:
        reply_ids(engine, FIRST, SAMPLING, owner="first")
        engine.rest()
        reply_ids(engine, message(9, 300), SAMPLING, owner="second")
        assert reused(engine, FIRST) == len(FIRST) - 1
    assert list(tmp_path.rglob("*.p*")) == []


def test_checkpoints_thin_out_so_that_an_edit_reads_at_most_twice_what_follows():
    line = []
    for end in range(100, 100_001, 100):
        needless = [id(each) for each in _needless(line, end)]
        line = [each for each in line if id(each) not in needless] + [SimpleNamespace(end=end)]
    ends = np.array([each.end for each in line])
    assert (ends[0], len(ends) <= 24) == (100, True)
    for edit in range(100, 99_800, 50):
        assert 100_000 - ends[ends <= edit].max() <= 2 * (100_000 - edit)


def test_a_lost_device_stops_neither_forgetting_nor_closing(tmp_path):
    def lost(*_):
        raise DeviceError("The device is gone.")

    with start(FLASH_NEXT, snapshots=tmp_path) as engine:
        reply_ids(engine, FIRST, SAMPLING, owner="first")
        engine.rest()
        engine.sequence.runner.wait = engine.sequence.runner.read = lost
        engine.forget("first")
    assert files(tmp_path) == []
