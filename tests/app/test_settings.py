import json

import pytest

from app.conversations.tree import Setup
from app.errors import AppError
from app.settings import Settings, SettingsFile


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


def test_changes_come_back_at_the_next_start(path):
    settings = SettingsFile(path)
    preset = Setup(system_prompt="Будь краток", sampling={"top_k": 5})
    settings.change(theme="dark", engine={"threads": 3}, presets={"Short": preset})
    again = SettingsFile(path)
    assert (again.values, again.problem) == (settings.values, None)
    assert json.loads(path.read_text())["version"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_saved_by_an_editor_reads_the_same(path, encoding):
    path.write_bytes('{\r\n"version": 1,\r\n"text_size": 18}'.encode(encoding))
    assert SettingsFile(path).values == Settings(text_size=18)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2, "new": 1}', "newer"),
        ('{"version": 1, "theme": "da', "damaged"),
        ("", "damaged"),
        ("[]", "damaged"),
        ("[" * 10_000, "damaged"),
        ('{"version": 1, "text_size": 900}', "damaged"),
        ('{"version": 1, "strip_shown": "no"}', "damaged"),
        ('{"version": 1, "warp": 9}', "damaged"),
        ('{"version": 1, "api": {"port": 70000}}', "damaged"),
        ('{"version": 1, "geometry": "\\ud800"}', "damaged"),
        ('{"version": 1, "engine": {"threads": 0}}', "damaged"),
        ('{"version": 1, "engine": {"warp": 9}}', "damaged"),
        ('{"version": 1, "presets": {"a": {"sampling": {"warp": 9}}}}', "damaged"),
    ],
    ids=lambda value: value[:40],
)
def test_a_damaged_or_newer_file_is_explained_and_never_overwritten(path, text, words):
    path.write_text(text)
    settings = SettingsFile(path)
    assert words in settings.problem
    settings.change(theme="dark")
    assert path.read_text() == text
    settings.reset()
    assert path.with_name("settings.old-1.json").read_text() == text
    assert SettingsFile(path).values == Settings(theme="dark")


def test_a_change_that_cannot_be_saved_says_so_and_still_holds(tmp_path):
    settings = SettingsFile(tmp_path / "folder" / "settings.json")
    (tmp_path / "folder").write_text("a file in the way")
    with pytest.raises(AppError, match="cannot be saved"):
        settings.change(theme="dark")
    assert settings.values.theme == "dark"
