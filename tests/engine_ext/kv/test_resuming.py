import shutil
import sys
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from engine_ext import disk
from engine_ext._native import Cancel
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.errors import DeviceError
from engine_ext.events import PromptProgress, Sampled
from engine_ext.kv.checkpoints import needless
from engine_ext.load import load_engine
from engine_ext.request import PromptImage, Request
from engine_ext.scheduler import drafter, scheduler
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids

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


def reply(engine, prompt, **more):
    return reply_ids(engine, prompt, SAMPLING, end_ids={END}, **more)


def observed(engine, prompt, **more):
    """Also the logits that the model, and then its draft head, gave last."""
    heads = [
        engine.executor.head,
        *([engine.executor.draft._head] if engine.executor.draft else []),
    ]
    rows = [[] for _ in heads]
    with ExitStack() as stack:
        for head, own in zip(heads, rows, strict=True):

            def run(outputs, _best=None, seconds=None, run=head.run, own=own):
                own.append(run(outputs, None, seconds))
                return own[-1]

            stack.enter_context(patch.object(head, "run", run))
        stack.enter_context(patch.object(drafter, "copy_from_earlier", lambda *_: (0, [])))
        return *reply(engine, prompt, **more), [own[-1].values[0] for own in rows]


def reused(engine, prompt, **more):
    """Also checks that all is then as if the prompt had been read afresh."""
    tokens, finished, logits = observed(engine, prompt, **more)
    with load_engine(engine.file.path, CPU) as fresh:
        expected, _, fresh_logits = observed(fresh, prompt, images=more.get("images", ()))
    assert tokens == expected
    np.testing.assert_allclose(logits, fresh_logits, atol=2e-4)
    return finished.reused_tokens


def test_a_follow_up_an_edit_and_a_regeneration_read_only_what_changed(backend, path):
    with load_engine(path, replace(backend, context=1024, kv="f32", spec=2)) as engine:
        answer, _ = reply(engine, FIRST)
        history = [*FIRST, *answer, END]
        second = history + message(3, 80) + OPENING
        assert reused(engine, second) >= len(history) - 2
        assert reused(engine, second) == len(second) - 1
        assert reused(engine, history + message(4, 50) + OPENING) >= len(history) - 1
        # As when a template leaves the reasoning out of earlier turns.
        assert reused(engine, second[:-1] + message(5, 40) + OPENING) == len(second) - 1
        assert reused(engine, OTHER) >= len(SYSTEM) - 1


def test_the_system_prompt_is_kept_also_if_no_reply_would_end_as_it_does():
    with load_engine(FLASH_NEXT, CPU) as engine:
        reply_ids(engine, FIRST, SAMPLING, question_end_ids=frozenset({END}))
        assert reused(engine, OTHER) >= len(SYSTEM) - 1


def test_callers_who_take_turns_each_keep_their_prefix(path):
    prompts = [message(seed, 280) + OPENING for seed in range(3)]
    with load_engine(path, CPU) as engine:
        for turn in range(3):
            for at, prompt in enumerate(prompts):
                assert reused(engine, prompt) >= (len(prompt) - 24 if turn else 0)
                prompts[at] = prompt + message(10 + turn, 20) + OPENING


def test_a_retry_resumes_from_the_abandoned_prompts_checkpoint(path, monkeypatch):
    monkeypatch.setattr(scheduler, "CHECKPOINT_SECONDS", 0)
    prompt, cancel = message(7, 700)[:-1], Cancel()
    with load_engine(path, replace(CPU, prefill_chunk=100)) as engine:
        run = engine.executor.runners[0].body.prefill

        def interrupted(tokens, layers, *more):
            if engine.scheduler.replies[0].seq.num_computed == 400:
                run(tokens, layers[:1], *more)  # which spoils the state
                cancel.set()
            return run(tokens, layers, *more)

        with patch.object(engine.executor.runners[0].body, "prefill", interrupted):
            *_, progress, _, finished = engine.generate(Request(prompt, SAMPLING), cancel)
        assert (progress, finished.reason) == (PromptProgress(400, 700), "cancelled")
        reused(engine, OTHER)
        assert reused(engine, prompt) == 400


def test_two_images_never_share_a_prefix():
    def image(seed):
        vectors = np.random.default_rng(seed).normal(size=(80, 128)).astype(np.float32)
        return (PromptImage(100, vectors, (8, 10)),)

    with load_engine(FLASH_NEXT, CPU) as engine:
        assert reused(engine, FIRST, images=image(1)) == 0
        assert reused(engine, FIRST, images=image(2)) <= 100
        assert reused(engine, FIRST) <= 100
        assert reused(engine, FIRST, images=image(1)) == len(FIRST) - 1


def files(folder):
    return sorted(each for each in folder.rglob("*") if each.is_file())


@pytest.fixture
def saved(path, tmp_path):
    """The folder of an engine that has had two conversations and one request of nobody's."""
    with load_engine(path, CPU, snapshots=tmp_path / "snapshots") as engine:
        reply(engine, FIRST, owner="first")
        reply(engine, message(8, 300))
        reply(engine, message(9, 300), owner="../second")
    return tmp_path / "snapshots"


def test_what_has_an_owner_outlasts_a_restart(path, saved):
    with load_engine(path, replace(CPU, context=512), snapshots=saved) as engine:
        assert reused(engine, FIRST, owner="first") == len(FIRST) - 1
        assert reused(engine, message(9, 300)) == 300
        assert reused(engine, message(8, 300)) == 0


def test_an_owners_files_hold_nothing_of_anyone_elses_tokens(path, tmp_path):
    """The other request goes on from the owner's last block, and has used its memory before."""
    own, contents = [*SYSTEM, *OPENING], []
    for seed in 20, 21:
        secret = message(seed, 150)
        options = replace(CPU, max_spare_blocks=0, context=256, spec=0 if path != FLASH_NEXT else 2)
        with load_engine(path, options, snapshots=tmp_path / str(seed)) as engine:
            reply(engine, secret)
            answer, _ = reply(engine, own, owner="first")
            reply(engine, [*own, *answer, *secret])
        contents.append(sorted(each.read_bytes() for each in files(tmp_path / str(seed))))
    assert contents[0] == contents[1] != []


def test_the_files_are_private(saved):
    modes = {each.stat().st_mode & 0o777 for each in (saved, *saved.rglob("*"))}
    assert modes == {0o700, 0o600} or sys.platform == "win32"


def test_a_forgotten_owners_running_reply_leaves_nothing(path, tmp_path):
    with load_engine(path, CPU, snapshots=tmp_path) as engine:
        for event in engine.generate(Request(FIRST, SAMPLING, owner="first")):
            if isinstance(event, Sampled):
                engine.forget("first")
    assert list(tmp_path.iterdir()) == []


def test_another_build_of_the_engine_uses_nothing(path, saved, tmp_path, monkeypatch):
    (tmp_path / "rotary.py").touch()
    monkeypatch.setattr(disk, "__file__", str(tmp_path / "disk.py"))
    before = disk.fingerprint([path])
    (tmp_path / "rotary.py").write_text("# mended")
    assert disk.fingerprint([path]) != before
    with load_engine(path, CPU, snapshots=saved) as engine:
        assert reply(engine, FIRST)[1].reused_tokens == 0


def test_forgetting_deletes_one_conversation_from_disk_and_from_memory(path, saved):
    with load_engine(path, CPU, snapshots=saved) as engine:
        reply(engine, FIRST, owner="first")
        engine.forget("first")
        engine.on_idle()
        assert list(saved.iterdir()) == [disk.owners_folder(saved, "../second")]
        assert reused(engine, FIRST) == 0


@pytest.mark.parametrize("damage", ["flip", "flip header", "cut", "grow", "empty", "delete"])
def test_a_damaged_snapshot_is_dropped(path, saved, tmp_path, damage):
    random, counts = np.random.default_rng(0), []
    for number, original in enumerate(files(disk.owners_folder(saved, "first"))):
        copy = shutil.copytree(saved, tmp_path / str(number))
        file, data = copy / original.relative_to(saved), bytearray(original.read_bytes())
        if damage.startswith("flip"):
            data[random.integers(*((56, 68) if "header" in damage else (3000, len(data))))] ^= 0x41
        file.write_bytes({"cut": data[:-9], "grow": data + b"x", "empty": b""}.get(damage, data))
        if damage == "delete":
            file.unlink()
        with load_engine(path, CPU, snapshots=copy) as engine:
            counts.append(reused(engine, FIRST))
    assert min(counts) == 0


def test_another_model_or_other_settings_use_nothing(path, saved, tmp_path):
    other = shutil.copy(path, tmp_path / "other.gguf")
    for model, options in (other, CPU), (path, replace(CPU, kv="f16")):
        with load_engine(model, options, snapshots=saved) as engine:
            assert reply(engine, FIRST)[1].reused_tokens == 0


def test_the_budgets_hold_and_the_latest_conversation_stays(path, tmp_path):
    options = replace(CPU, snapshot_ram_mib=1, snapshot_disk_mib=3, max_spare_blocks=0)
    with load_engine(path, options, snapshots=tmp_path) as engine:
        for seed in range(20):
            reply(engine, message(seed, 300), owner=str(seed))
            assert engine.scheduler.cache.host.ram_bytes <= 1 << 20
            assert sum(each.stat().st_size for each in files(tmp_path)) <= 3 << 20
        assert reused(engine, message(18, 300)) == 300
        assert reused(engine, message(0, 300)) == 0
    with load_engine(path, replace(CPU, snapshot_disk_mib=0), snapshots=tmp_path) as engine:
        reply(engine, FIRST, owner="first")
    assert files(tmp_path) == []


@pytest.mark.parametrize("fault", ["full", "unwritable"])
def test_a_disk_that_takes_nothing_costs_nothing_else(path, tmp_path, monkeypatch, fault):
    if fault == "full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 30))
    else:
        (tmp_path / "snapshots").touch()
    with load_engine(path, CPU, snapshots=tmp_path / "snapshots") as engine:
        reply(engine, FIRST, owner="first")
        engine.on_idle()
        reply(engine, message(9, 300), owner="second")
        assert reused(engine, FIRST) == len(FIRST) - 1
    assert list(tmp_path.glob("*/*/*")) == []


def test_checkpoints_thin_out_so_that_an_edit_reads_at_most_twice_what_follows():
    line = []
    for end in range(100, 100_001, 100):
        dropped = [id(each) for each in needless(line, end)]
        line = [each for each in line if id(each) not in dropped] + [SimpleNamespace(end=end)]
    ends = np.array([each.end for each in line])
    assert (ends[0], len(ends) <= 24) == (100, True)
    for edit in range(100, 99_800, 50):
        assert 100_000 - ends[ends <= edit].max() <= 2 * (100_000 - edit)


def test_a_lost_device_stops_neither_forgetting_nor_closing(tmp_path):
    def lost(*_):
        raise DeviceError("The device is gone.")

    with load_engine(FLASH_NEXT, CPU, snapshots=tmp_path) as engine:
        reply(engine, FIRST, owner="first")
        engine.on_idle()
        engine.executor.settle = lost
        engine.forget("first")
    assert files(tmp_path) == []
