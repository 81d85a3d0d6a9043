"""Compiles every SYCL kernel for Intel's GPUs, without a card, and judges the machine code."""

import argparse
import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from installers.arc_check import ocloc, rules
from installers.arc_check.images import KernelImage, images_of
from installers.arc_check.listing import read_listing
from installers.arc_check.rules import CHIPS, Compiled
from installers.shell import BUILD, SetupError, run_main, say

_LISTINGS = BUILD / "arc-check"
_COLUMNS = ("Instructions", "Loops", "In loops", "Largest", "dpas", "dp4a", "Spilled", "Private")


def main() -> None:
    options = _parser().parse_args()
    compiler = ocloc.find()
    if not compiler:
        lack = "this system has no current ocloc, and is not Debian, from which one is fetched"
        if not options.quick:
            raise SetupError(f"Nothing was checked: {lack}. Put Intel's ocloc on PATH.")
        say(f"Not checked: {lack}.")
        return
    images = images_of(options.plugin or _built_plugin())
    jobs = [
        (image, chip)
        for image in images
        for chip in options.chip or CHIPS
        if rules.runs_on(image.name, chip)
        and re.search(options.kernel, image.name)
        and (not options.quick or _is_quick(image.name, chip))
    ]
    if not jobs:
        raise SetupError(f"No kernel for those chips matches {options.kernel!r}.")

    version, kernels = compiler.version(), []
    width = max(len(image.name) for image, _ in jobs) + 2
    print(f"{f'ocloc {version}':{width + 8}}", *(f"{title:>7}" for title in _COLUMNS))
    with ThreadPoolExecutor(options.jobs) as pool:
        for kernel in pool.map(lambda job: compile_kernel(compiler, version, *job), jobs):
            print(f"{kernel.name:{width}}{kernel.chip:8}", *_cells(kernel), flush=True)
            kernels.append(kernel)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        for each in (each for each in kernels if not each.failure):
            shutil.copy(_listing_path(each.name, each.chip), options.keep)
    if options.record:
        _record(kernels, {image.name for image in images}, version)
    recorded = rules.read_record(rules.RECORD)
    faults = [
        f"{each.name} on {each.chip} {fault}."
        for each in kernels
        for fault in rules.faults_of(each, recorded)
    ]
    if faults:
        raise SetupError("\n".join(faults))


def compile_kernel(compiler: ocloc.Ocloc, version: str, image: KernelImage, chip: str) -> Compiled:
    """A listing is kept, and used again while its kernel and the compiler stay the same."""
    if image.uses_double:
        return Compiled(image.name, chip, failure="uses double, which the A series lacks")
    path = _listing_path(image.name, chip)
    digest = hashlib.sha256(f"{version} {image.options}".encode() + image.spirv).hexdigest()
    mark = f"// Made from {digest}\n"
    if not (path.exists() and (listing := path.read_text()).endswith(mark)):
        try:
            listing = f"{compiler.listing(image.spirv, chip, image.options)}\n{mark}"
        except ocloc.CompileError as error:
            return Compiled(image.name, chip, failure=f"does not compile ({error})")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(listing)
    return Compiled(image.name, chip, read_listing(listing))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("start.py arc-check", description=__doc__)
    add = parser.add_argument
    add("kernel", nargs="?", default="", help="a regular expression for the kernels' names")
    add("--chip", action="append", choices=CHIPS, help="may be repeated; the default is all")
    add("--quick", action="store_true", help="only the part that every test run has time for")
    add("--keep", type=Path, metavar="FOLDER", help="copy the machine code there")
    add("--record", action="store_true", help="accept the sizes of these kernels' inner loops")
    add("--plugin", type=Path, help="a SYCL plug-in other than the installed one")
    add("--jobs", type=int, default=os.cpu_count(), help="compilers to run at once")
    return parser


def _built_plugin() -> Path:
    from engine_ext.devices.libraries import plugin_path

    if path := plugin_path("sycl"):
        return Path(path)
    raise SetupError("The SYCL back end is not built: run `python3 start.py arc-check`.")


def _is_quick(name: str, chip: str) -> bool:
    """The hot kernels for the B580, and for the A770 those that are off the matrix units."""
    return rules.is_hot(name) and (chip == "bmg-g21" or (chip == "acm-g10" and "Dpas<" not in name))


def _listing_path(name: str, chip: str) -> Path:
    return _LISTINGS / f"{'-'.join(re.findall(r'[^<>,]+', name))}.{chip}.asm"


def _cells(kernel: Compiled) -> list[str]:
    if kernel.failure:
        return ["failed"]
    code, loops = kernel.code, kernel.code.inner_loops
    figures = [code.instructions, len(loops), sum(loops), max(loops, default=0)]
    figures += [code.dpas, code.dp4a, code.spilled_bytes, code.private_bytes]
    return [f"{n:{max(7, len(title))}}" for n, title in zip(figures, _COLUMNS, strict=True)]


def _record(kernels: list[Compiled], built: set[str], version: str) -> None:
    sizes = {
        chip: {name: loops for name, loops in table.items() if name in built}
        for chip, table in rules.read_record(rules.RECORD).items()
    }
    for each in kernels:
        if rules.is_hot(each.name) and not each.failure:
            sizes.setdefault(each.chip, {})[each.name] = list(each.code.inner_loops)
    rules.write_record(rules.RECORD, sizes, version)


if __name__ == "__main__":
    run_main(main)
