import sys
from types import SimpleNamespace

import psutil
import pytest

from engine_ext import ram

GIB = 1 << 30
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="control groups are Linux's")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Describes a machine of 64 GiB, with 40 available."""
    monkeypatch.setattr(ram, "_ROOT", tmp_path)
    memory = SimpleNamespace(total=64 * GIB, available=40 * GIB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)

    def written(folder, **files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / folder / name.replace("_", ".", 1)).write_text(f"{text}\n")

    return written


def test_with_no_limit_the_systems_figures_stand(write):
    assert (ram.total_ram(), ram.available_ram(), ram.ram_floor()) == (64 * GIB, 40 * GIB, GIB)
    write("proc/self", cgroup="0::/user")
    write("sys/fs/cgroup/user", memory_max="max", memory_high="max")
    assert ram.available_ram() == 40 * GIB


def test_the_tightest_group_counts_and_only_the_cache_of_files_is_free(write):
    write("proc/self", cgroup="0::/user/app")
    figures = f"file {5 * GIB}\nshmem {2 * GIB}\nactive_file {GIB}\ninactive_file {2 * GIB}"
    used = {"memory_current": 9 * GIB, "memory_stat": figures}
    write("sys/fs/cgroup/user/app", memory_max=20 * GIB, memory_high="max", **used)
    write("sys/fs/cgroup/user", memory_max="max", memory_high=10 * GIB, **used)
    assert (ram.total_ram(), ram.available_ram()) == (10 * GIB, 4 * GIB)


def test_the_first_version_inside_a_container(write):
    write("proc/self", cgroup="5:cpu,cpuacct:/docker/a:b\n4:memory:/docker/a:b\n0::/")
    write(
        "sys/fs/cgroup/memory",
        memory_limit_in_bytes=2 * GIB,
        memory_usage_in_bytes=2 * GIB,
        memory_stat=f"cache {GIB}\ntotal_inactive_file {GIB // 2}",
    )
    assert (ram.total_ram(), ram.available_ram(), ram.ram_floor()) == (2 * GIB, GIB // 2, 64 << 20)
