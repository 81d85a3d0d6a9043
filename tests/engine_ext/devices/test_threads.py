import os

import pytest

from engine_ext.devices.threads import default_threads

# Six cores with two threads each, four efficiency cores with one, and two low-power ones.
SIBLINGS = [f"{cpu // 2 * 2}-{cpu // 2 * 2 + 1}" for cpu in range(12)] + [*map(str, range(12, 18))]
KILOHERTZ = [4_800_000] * 12 + [3_800_000] * 4 + [2_500_000] * 2


@pytest.mark.parametrize(
    ("allowed", "limits", "threads"),
    [
        (range(16), {}, 10),
        (range(4), {}, 2),
        (range(18), {}, 10),
        (range(16, 18), {}, 2),
        (range(20), {}, 12),  # nothing is known of the last two
        (range(16), {"a/b/cpu.max": "max 100000"}, 10),
        (range(16), {"a/b/cpu.max": "800000 100000", "a/cpu.max": "350000 100000"}, 3),
        (range(16), {"cpu.max": "50000 100000"}, 1),
        (range(16), {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 10),
        (range(16), {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
    ],
)
def test_one_thread_for_each_useful_core_within_the_quota(
    tmp_path, monkeypatch, allowed, limits, threads
):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    files["proc/self/cgroup"] = "0::/a/b"
    for cpu, siblings in enumerate(SIBLINGS):
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"] = siblings
        files[f"sys/devices/system/cpu/cpu{cpu}/cpufreq/cpuinfo_max_freq"] = str(KILOHERTZ[cpu])
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(allowed), raising=False)

    assert default_threads(tmp_path) == threads
