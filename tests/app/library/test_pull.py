import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.errors import AppError
from app.library import Library, pull, staging
from app.library.address import Address
from engine_ext.errors import CancelledError, ModelFileError
from engine_ext.weights.model_file import open_model
from tests.support import search_models
from tests.support.hub import REPOSITORY, Fault

FLASH_NEXT = Path(__file__).parents[2] / "fixtures" / "flash-next-tiny"
TINY = FLASH_NEXT.with_name("tiny")


def stored(home):
    files = (each for each in (home / "models").rglob("*") if each.is_file())
    return sorted(each.name for each in files if each.suffix != ".lock" and each.name[0] != ".")


@pytest.fixture
def safetensors(hub, checkpoint):
    hub.offer(*checkpoint.iterdir())
    hub.files["pytorch_model.bin"] = b"not needed"


def test_an_embedding_model_comes_with_its_pooling(hub, library):
    folder = search_models.FOLDER / "xlm-roberta"
    hub.offer(*folder.glob("*.*"))
    hub.files["1_Pooling/config.json"] = (folder / "1_Pooling" / "config.json").read_bytes()
    entry = library.pull(REPOSITORY)
    assert (entry.task, entry.note, library.entries()) == ("embedding", "", [entry])
    assert open_model(entry.path).metadata.integer("bert.pooling_type") == 2


@pytest.mark.usefixtures("safetensors")
class TestSafetensors:
    @pytest.mark.parametrize(("asked", "quant"), [(None, "Q8_0"), ("q4_0", "Q4_0"), ("F16", "F16")])
    def test_only_the_gguf_is_kept(self, hub, library, home, asked, quant):
        entry = library.pull(REPOSITORY, asked)
        assert (entry.name, entry.quant, entry.revision) == (f"Tiny-{quant}", quant, hub.revision)
        assert open_model(entry.path).tensors["blk.0.attn_q.weight"].format.name == quant
        assert entry.bytes == entry.path.stat().st_size
        assert stored(home) == [f"Tiny-{quant}.gguf"]
        assert Library().entries() == [entry]
        assert not hub.gets("pytorch_model.bin")

    @pytest.mark.parametrize(
        ("lists_sizes", "sends_lengths"), [(True, False), (False, True), (False, False)]
    )
    def test_progress_has_a_total_wherever_the_server_gives_one(
        self, hub, library, lists_sizes, sends_lengths
    ):
        hub.lists_sizes, hub.sends_lengths, reports = lists_sizes, sends_lengths, []
        library.pull(REPOSITORY, progress=reports.append)
        size = sum(len(data) for name, data in hub.files.items() if hub.gets(name))
        downloading = [each for each in reports if each.step == "downloading"]
        assert {each.total for each in downloading} == {
            size if lists_sizes or sends_lengths else None
        }
        assert downloading[-1].done == size
        assert (reports[0].step, reports[-1].step, reports[-1].done) == (
            "listing",
            "converting",
            1000,
        )

    def test_a_model_that_is_here_needs_no_network(self, hub, library):
        entry = library.pull(REPOSITORY)
        hub.requests.clear()
        assert library.pull(REPOSITORY.upper()) == entry
        assert library.resolve(REPOSITORY) == entry.path
        assert hub.requests == []

    def test_a_repository_resolves_to_the_quant_that_was_pulled(self, library):
        entry = library.pull(REPOSITORY, "Q4_0")
        assert library.resolve(REPOSITORY) == entry.path

    def test_a_deleted_file_is_pulled_again_under_its_name(self, library):
        entry = library.pull(REPOSITORY)
        entry.path.unlink()
        assert library.resolve(REPOSITORY) == entry.path
        assert library.entries() == [entry]

    def test_an_unsupported_model_is_refused_before_its_weights(self, hub, library, home):
        hub.files["config.json"] = b'{"model_type": "mamba"}'
        with pytest.raises(ModelFileError, match="mamba"):
            library.pull(REPOSITORY)
        assert [each.name for each in hub.requests] == ["listing", "config.json"]
        assert stored(home) == []

    def test_an_unusable_tokenizer_is_refused_before_the_weights(self, hub, library):
        hub.files["tokenizer.json"] = b"{}"
        with pytest.raises(ModelFileError, match="tokenizer"):
            library.pull(REPOSITORY)
        assert not hub.gets("model.safetensors")

    def test_an_unknown_quant_is_refused_before_any_file(self, hub, library):
        with pytest.raises(AppError, match="choose F16, Q8_0, Q4_0"):
            library.pull(REPOSITORY, "Q4_K_M")
        assert [each.name for each in hub.requests] == ["listing"]

    def test_the_space_for_the_conversion_is_checked_before_the_weights(
        self, hub, library, monkeypatch
    ):
        usage = SimpleNamespace(free=sum(map(len, hub.files.values())) + staging.SPARE_BYTES)
        monkeypatch.setattr(staging.shutil, "disk_usage", lambda _: usage)
        with pytest.raises(AppError, match="make room"):
            library.pull(REPOSITORY)
        assert not hub.gets("model.safetensors")

    @pytest.mark.parametrize("changed", [False, True])
    def test_a_cancelled_pull_keeps_what_a_new_commit_leaves_unchanged(
        self, hub, library, home, changed
    ):
        def cancel(progress):
            if progress.step == "converting":
                raise CancelledError

        with pytest.raises(CancelledError):
            library.pull(REPOSITORY, progress=cancel)
        assert library.entries() == []
        hub.revision = "b" * 40
        if changed:
            hub.files["model.safetensors"] = hub.files["model.safetensors"][:-2] + bytes(2)
        library.pull(REPOSITORY)
        assert len(hub.gets("model.safetensors")) == 1 + changed
        assert stored(home) == ["Tiny-Q8_0.gguf"]

    def test_two_pulls_at_once_fetch_once(self, hub):
        with ThreadPoolExecutor() as pool:
            first, second = pool.map(lambda _: Library().pull(REPOSITORY), range(2))
        assert Library().entries() == [first] == [second]
        assert len(hub.gets("model.safetensors")) == 1

    def test_a_killed_pull_resumes(self, hub, library, home):
        hub.faults["model.safetensors"] = [Fault(stall_after=20_000)]
        command = [sys.executable, "-m", "ui.cli", "models", "pull", REPOSITORY]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not any(
                each.stat().st_size for each in home.rglob("model.safetensors.part")
            ):
                hub.closing.wait(0.02)
            process.kill()
        assert library.entries() == []
        assert library.pull(REPOSITORY).name == "Tiny-Q8_0"
        assert hub.ranges("model.safetensors")[1].startswith("bytes=")


class TestGguf:
    def test_the_chosen_quant_comes_with_all_its_shards(self, hub, library, home, offer_gguf):
        others = offer_gguf("tiny-Q8_0")
        shards = offer_gguf("tiny-Q4_0", "Q4_0/", long="x" * 200_000)
        entry = library.pull(REPOSITORY, "q4_0")
        assert (entry.name, entry.quant) == ("tiny-Q4_0", "Q4_0")
        assert [each.read_bytes() for each in open_model(entry.path).paths] == [
            hub.files[name] for name in shards
        ]
        assert not any(map(hub.gets, others))
        library.remove(entry.name)
        assert stored(home) == []

    def test_the_default_quant(self, library, offer_gguf):
        for quant in ("F16", "Q8_0", "Q4_0"):
            offer_gguf(f"tiny-{quant}")
        assert library.pull(REPOSITORY).quant == "Q8_0"

    def test_a_lone_model_is_taken_once_whatever_its_name(self, library, offer_gguf):
        offer_gguf("tiny")
        entry = library.pull(REPOSITORY)
        assert (entry.name, entry.quant) == ("tiny", "F32")
        assert library.pull(REPOSITORY) == entry

    def test_an_absent_quant_is_answered_with_the_choices(self, library, offer_gguf):
        offer_gguf("tiny-Q8_0")
        offer_gguf("tiny-F16")
        with pytest.raises(AppError, match=r"has no Q2_K: .* from F16, Q8_0\.$"):
            library.pull(REPOSITORY, "Q2_K")

    def test_a_missing_shard_is_named(self, hub, library, offer_gguf):
        del hub.files[offer_gguf("tiny-Q8_0")[1]]
        with pytest.raises(AppError, match="lacks tiny-Q8_0-00002-of-00002"):
            library.pull(REPOSITORY)

    @pytest.mark.parametrize(
        ("key", "value"),
        [("general.architecture", "mamba"), ("llama.rope.scaling.type", "strange")],
    )
    def test_an_unsupported_model_is_refused_from_its_header(
        self, hub, library, offer_gguf, key, value
    ):
        shards = offer_gguf("tiny-Q8_0", **{key: value})
        with pytest.raises(ModelFileError, match=value):
            library.pull(REPOSITORY)
        assert [hub.ranges(name) for name in shards] == [["bytes=0-65535"]] * 2

    def test_an_unknown_architecture_is_refused_with_the_nearest_model(self, library, offer_gguf):
        offer_gguf("tiny-Q8_0", **{"general.architecture": "qwen2moe"})
        with pytest.raises(ModelFileError, match=r"'qwen2moe'.* nearest .* Qwen/Qwen3-0\.6B-GGUF"):
            library.pull(REPOSITORY)

    def test_a_rate_limit_is_reported_while_it_is_waited_for(self, hub, library, offer_gguf):
        def report(progress):
            if progress.step == "limited":
                raise AppError(f"{progress.done} s")

        hub.faults[offer_gguf("tiny-Q8_0")[0]] = [Fault(429, {"RateLimit": '"api";r=0;t=45'})]
        with pytest.raises(AppError, match=r"^4\d s"):
            library.pull(REPOSITORY, progress=report)

    def test_a_file_that_ends_in_its_header_is_refused(self, hub, library, offer_gguf):
        first = offer_gguf("tiny-Q8_0")[0]
        hub.files[first] = hub.files[first][:50]
        with pytest.raises(ModelFileError, match="cut short"):
            library.pull(REPOSITORY)

    @pytest.mark.parametrize("folder", ["../../../", "/", "..\\"])
    def test_a_name_that_leaves_the_folder_is_never_fetched(self, hub, library, offer_gguf, folder):
        offer_gguf("tiny-Q8_0", folder)
        with pytest.raises(AppError, match="holds no model"):
            library.pull(REPOSITORY)
        assert [each.name for each in hub.requests] == ["listing"]

    @pytest.mark.parametrize("name", ["...gguf", "..gguf", ".unfinished.gguf", "a .gguf"])
    def test_a_models_name_cannot_become_another_folder(self, hub, library, home, name):
        hub.files[name] = (FLASH_NEXT / "tiny.gguf").read_bytes()
        folder = library.pull(REPOSITORY).path.parent.resolve()
        assert (folder.parent, len(list(folder.iterdir()))) == ((home / "models").resolve(), 1)
        assert not folder.name.endswith((".", " "))

    def test_a_link_to_a_file_names_its_quant_and_commit(self, hub, library, offer_gguf):
        offer_gguf("tiny-Q8_0")
        shards = offer_gguf("tiny-Q4_0", "Q4_0/")
        entry = library.pull(f"{hub.url}/{REPOSITORY}/blob/{'c' * 40}/{shards[1]}?download=true")
        assert (entry.name, entry.revision) == ("tiny-Q4_0", "c" * 40)

    def test_the_caller_may_refuse_a_model_by_its_headers(self, hub, library, home, offer_gguf):
        shards = offer_gguf("tiny-Q8_0")

        def refuse(preview):
            raise AppError(f"{preview.model.architecture}, {preview.selection.bytes}")

        with pytest.raises(AppError, match=f"llama, {sum(map(len, hub.files.values()))}"):
            library.pull(REPOSITORY, check=refuse)
        assert [len(hub.gets(name)) for name in shards] == [1, 1]

    def test_a_disk_that_fills_lists_nothing_and_keeps_what_came(
        self, hub, library, home, offer_gguf, monkeypatch
    ):
        first, _ = offer_gguf("tiny-Q8_0")

        def full(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:  # at the last moment: as the index is written
            patch.setattr("app.library.index.write_whole", full)
            with pytest.raises(AppError, match="is full: make room"):
                library.pull(REPOSITORY)
        assert library.entries() == []
        assert [each.name for each in (home / "models").iterdir()] == [".unfinished"]
        library.pull(REPOSITORY)
        assert hub.ranges(first).count(None) == 1

    @pytest.mark.skipif(os.name != "posix", reason="Windows cannot limit a process's files")
    def test_a_write_that_fails_midway_resumes_later(self, hub, library, home, offer_gguf):
        first, _ = offer_gguf("tiny-Q8_0")
        limited = [
            "sh",
            "-c",
            'ulimit -f 200; exec "$@"',
            "sh",
            sys.executable,
            "-B",
            "-m",
            "ui.cli",
        ]
        failed = subprocess.run(
            [*limited, "models", "pull", REPOSITORY, "--anyway"], capture_output=True, check=False
        )
        assert (failed.returncode, library.entries()) == (1, [])
        assert b"takes no file this large" in failed.stderr
        (left,) = (each.stat().st_size for each in home.rglob("*.part"))
        library.pull(REPOSITORY)
        assert hub.ranges(first)[-1] == f"bytes={left}-"

    def test_what_was_begun_in_another_folder_goes_once_the_model_is_here(
        self, hub, library, home, offer_gguf, tmp_path
    ):
        hub.faults[offer_gguf("tiny-Q8_0")[1]] = [Fault(), Fault(404)]
        with pytest.raises(AppError):
            library.pull(REPOSITORY)
        assert stored(home)
        library.set_folder(tmp_path / "larger")
        library.pull(REPOSITORY)
        assert stored(home) == []

    def test_an_unfinished_download_can_be_discarded_alone(self, hub, library, home, offer_gguf):
        for name in ("tiny-Q8_0", "tiny-Q4_0"):
            hub.faults[offer_gguf(name)[1]] = [Fault(), Fault(404)]
            with pytest.raises(AppError):
                library.pull(REPOSITORY, name)
        assert library.discard(Address(REPOSITORY, choice="q8_0"))
        assert {each.partition("-0000")[0] for each in stored(home)} == {"tiny-Q4_0"}

    def test_the_pc_is_kept_awake_while_bytes_come(self, library, offer_gguf):
        import wakepy

        offer_gguf("tiny-Q8_0")
        awake = {}
        library.pull(REPOSITORY, progress=lambda x: awake.update({x.step: wakepy.modecount()}))
        assert (awake["downloading"], wakepy.modecount()) == (1, 0)


class TestSharedShard:
    @pytest.fixture
    def seconds(self, offer_gguf):
        return [offer_gguf(name)[1] for name in ("tiny-Q8_0", "tiny-Q4_0")]

    def downloads(self, hub, seconds):
        return sum(hub.ranges(name).count(None) for name in seconds)

    def test_it_is_fetched_and_stored_once_and_outlives_either_model(self, hub, library, seconds):
        with ThreadPoolExecutor() as pool:
            first, second = pool.map(lambda x: Library().pull(REPOSITORY, x), ["Q8_0", "Q4_0"])
        assert self.downloads(hub, seconds) == 1
        assert first.own_files[1].samefile(second.own_files[1])
        library.remove(first.name)
        assert open_model(second.path).paths[1].read_bytes() == hub.files[seconds[1]]

    def test_a_drive_without_links_gets_a_copy(self, hub, library, seconds, monkeypatch):
        def no_links(*_):
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))

        monkeypatch.setattr(pull.os, "link", no_links)
        library.pull(REPOSITORY, "Q8_0")
        assert library.pull(REPOSITORY, "Q4_0").own_files[1].read_bytes() == hub.files[seconds[1]]
        assert self.downloads(hub, seconds) == 1

    def test_one_that_has_changed_on_the_disk_is_not_shared(self, hub, library, seconds):
        changed = library.pull(REPOSITORY, "Q8_0").own_files[1]
        changed.write_bytes(changed.read_bytes()[:-1] + b"!")
        assert library.pull(REPOSITORY, "Q4_0").own_files[1].read_bytes() == hub.files[seconds[1]]


class TestCompanions:
    def test_the_projector_and_the_draft_head_come_to_lie_beside_the_model(self, hub, library):
        hub.offer(FLASH_NEXT / "tiny.gguf", folder="F32/")
        hub.offer(FLASH_NEXT / "mmproj-tiny.gguf", FLASH_NEXT / "mtp-tiny.gguf")
        entry = library.pull(REPOSITORY)
        beside = sorted(each.name for each in entry.path.parent.iterdir())
        assert beside == ["mmproj-tiny.gguf", "mtp-tiny.gguf", "tiny.gguf"]
        assert entry.bytes == sum(map(len, hub.files.values()))
        assert "pictures" in entry.abilities
        library.remove(entry.name)
        assert not entry.path.parent.exists()

    def test_gemmas_assistant_is_a_draft_head_and_no_model(self, hub, library):
        hub.offer(TINY / "gemma4.gguf")
        hub.files["gemma-4-it-assistant.F32.gguf"] = (TINY / "gemma4/assistant.gguf").read_bytes()
        entry = library.pull(REPOSITORY)
        assert (len(entry.own_files), "without" in entry.note) == (2, False)
        with pytest.raises(ModelFileError, match=r"is the draft head of gemma4\.gguf"):
            library.add(entry.own_files[1])

    def test_those_of_another_model_are_left_out_with_a_word(self, hub, library, offer_gguf):
        offer_gguf("tiny-Q8_0")
        hub.offer(FLASH_NEXT / "mmproj-tiny.gguf", FLASH_NEXT / "mtp-tiny.gguf")
        entry = library.pull(REPOSITORY)
        assert len(entry.own_files) == 2
        assert "without its projector" in entry.note
        assert "without its draft head" in entry.note
