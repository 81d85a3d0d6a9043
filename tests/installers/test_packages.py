import shutil
import subprocess
import sys
import tarfile
from pathlib import PurePath

import pytest

from app import updates
from installers import bundle, licences, linkage
from installers.icons import write_icon
from installers.linux import packages
from installers.shell import ROOT, SetupError, version
from installers.windows import installer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="packs with Debian's tools")


@pytest.fixture
def app(tmp_path):
    """A frozen app in outline, made under a strict umask."""
    folder = tmp_path / "dist/arclight"
    (folder / "_internal").mkdir(0o700, parents=True)
    for name, mode in ("arclight", 0o700), ("LICENSE.txt", 0o600), ("_internal/library", 0o600):
        (folder / name).write_text(name)
        (folder / name).chmod(mode)
    for name in "arclight.png", "arclight.ico":
        write_icon(folder / name)
    return folder


def output(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)


def test_the_deb_serves_every_user_and_runs_no_script(app, tmp_path):
    deb = packages.write_deb(app, tmp_path)
    lines = [line.split() for line in output("dpkg-deb", "--contents", deb).splitlines()]
    modes = {words[5]: words[0] for words in lines}
    assert modes["./usr/bin/arclight"][0] == "l"
    assert modes["./opt/arclight/arclight"] == "-rwxr-xr-x"
    assert modes["./opt/arclight/_internal/"] == "drwxr-xr-x"
    assert modes["./opt/arclight/_internal/library"] == "-rw-r--r--"
    assert "./usr/share/applications/arclight.desktop" in modes
    assert {words[1] for words in lines} == {"root/root"}
    output("dpkg-deb", "--control", deb, tmp_path / "control")
    assert [each.name for each in (tmp_path / "control").iterdir()] == ["control"]


def test_the_archive_adds_itself_to_the_menu_from_any_folder(app, tmp_path):
    folder, data = tmp_path / 'my "100%" $apps', tmp_path / "data"
    with tarfile.open(packages.write_archive(app, tmp_path)) as archive:
        archive.extractall(folder, filter="data")
    script = folder / f"arclight-{version()}/add-to-menu.sh"
    output(script, env={"XDG_DATA_HOME": str(data), "PATH": "/usr/bin:/bin"})
    quoted = rf'Exec="{tmp_path}/my \\"100%%\\" \\$apps/arclight-{version()}/arclight"'
    assert quoted in (data / "applications/arclight.desktop").read_text().splitlines()
    output(script, "--remove", env={"XDG_DATA_HOME": str(data), "PATH": "/usr/bin:/bin"})
    assert not [each for each in data.rglob("*") if each.is_file()]


@pytest.mark.skipif(not shutil.which("makensis"), reason="needs NSIS")
def test_the_windows_installer_compiles_with_no_warning(app, tmp_path):
    assert installer.write(app, tmp_path).read_bytes().startswith(b"MZ")


def test_intels_wheels_have_every_library_that_we_ship(monkeypatch):
    assert len(bundle.intel_libraries()) == len(bundle.INTEL_LIBRARIES["linux"])
    monkeypatch.setitem(bundle.INTEL_LIBRARIES, "linux", ["libsycl.so.7"])
    with pytest.raises(SetupError, match=r"libsycl\.so\.7"):
        bundle.intel_libraries()


def test_a_library_that_needs_a_newer_glibc_is_refused(app, monkeypatch):
    shutil.copy("/bin/true", app / "_internal/program")
    monkeypatch.setitem(linkage.MAX_VERSIONS, "GLIBC", "2.100")
    linkage.check(app)
    monkeypatch.setitem(linkage.MAX_VERSIONS, "GLIBC", "2.2")
    with pytest.raises(SetupError, match=r"_internal/program needs GLIBC 2\."):
        linkage.check(app)


def test_the_engine_cannot_use_the_cpp_runtime_in_a_wheels_folder():
    needs = ["KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", "MSVCP140.dll"]
    imports = {
        PurePath("_internal/engine_ext/arclight_sycl.dll"): needs,
        PurePath("_internal/PySide6/Qt6Core.dll"): needs,
        PurePath("_internal/PySide6/msvcp140.dll"): [],
    }
    (fault,) = linkage.unmet_imports(imports)
    assert fault.startswith("_internal/engine_ext/arclight_sycl.dll imports msvcp140.dll")
    assert not list(linkage.unmet_imports(imports | {PurePath("_internal/msvcp140.dll"): []}))


def test_every_copy_of_the_cpp_runtime_is_our_compilers(tmp_path, monkeypatch):
    ours = tmp_path / "x64/Microsoft.VC143.CRT/msvcp140.dll"
    ours.parent.mkdir(parents=True)
    ours.touch()
    monkeypatch.setenv("VCTOOLSREDISTDIR", str(tmp_path))
    found = [("PySide6/MSVCP140.dll", "older", "BINARY"), ("sycl8.dll", "intel", "BINARY")]
    sources = {place: source for place, source, _ in bundle.with_one_cpp_runtime(found)}
    assert sources == {"msvcp140.dll": str(ours), found[0][0]: str(ours), "sycl8.dll": "intel"}


def test_the_licences_cover_qt_intel_and_python(tmp_path):
    licences.write(tmp_path, [])
    text = (tmp_path / "THIRD-PARTY-LICENSES.txt").read_text("utf-8")
    for words in (
        "GNU LESSER GENERAL PUBLIC LICENSE",
        "Intel Simplified Software",
        "PYTHON SOFTWARE",
        "PDFium Authors",
    ):
        assert words in text


def test_an_installer_knows_the_releases_of_the_repository_that_built_it(tmp_path, monkeypatch):
    workflow = (ROOT / ".github" / "workflows" / "release.yml").read_text("utf-8")
    assert workflow.count("ARCLIGHT_RELEASES_URL: ${{ github.api_url }}/repos/") == 2
    monkeypatch.setenv("ARCLIGHT_RELEASES_URL", url := "https://example.org/releases")
    ((file, folder),) = bundle.releases_address(tmp_path)
    assert ROOT / folder / PurePath(file).name == updates.RELEASES_FILE
    monkeypatch.delenv("ARCLIGHT_RELEASES_URL")
    assert (bundle.releases_address(tmp_path), updates.releases_url()) == ([], "")
    monkeypatch.setattr(updates, "RELEASES_FILE", tmp_path / PurePath(file).name)
    assert updates.releases_url() == url
