"""Decides which of the hub's files make up the model that was asked for."""

from dataclasses import dataclass, field, replace

from app.errors import AppError
from app.library import catalogue, importing, names
from app.library.address import Address
from app.library.catalogue import KnownFile, Suggestion
from app.library.entry import Companion
from app.library.errors import RefusedError
from app.library.hub import Hub, Listing, RemoteFile
from engine_ext import CONFIG_FILE, QUANTS, checkpoint_files


@dataclass(frozen=True)
class Selection:
    name: str
    quant: str  # the name, where that shows no quant
    files: tuple[RemoteFile, ...]  # the shards in order, or a checkpoint to convert
    converts: bool = False
    companions: dict[Companion, RemoteFile] = field(default_factory=dict)
    note: str = ""  # on a companion that was left out

    @property
    def all_files(self) -> list[RemoteFile]:
        return [*self.files, *self.companions.values()]

    @property
    def bytes(self) -> int | None:
        sizes = [each.size for each in self.all_files]
        return None if None in sizes else sum(filter(None, sizes))

    def with_companion(self, role: Companion, file: RemoteFile) -> "Selection":
        return replace(self, companions=self.companions | {role: file})

    def without(self, role: Companion, reason: Exception) -> "Selection":
        """The model is of use without either."""
        others = {each: file for each, file in self.companions.items() if each != role}
        note = f"{self.note} It comes without its {role}. {reason}".strip()
        return replace(self, companions=others, note=note)


def select(hub: Hub, address: Address) -> Selection:
    """The catalogue's files where it has the model, unless the address names a revision."""
    known = None if address.revision else catalogue.suggestion_for(address)
    if known and not known.converts:
        listing = hub.listing(known.repository, known.revision)
        named = {each.name for each in known.all_files if not each.repository}
        if known.revision or named <= listing.files.keys():
            return _from_catalogue(hub, known, listing)
        # Its publisher has renamed a file.
        name = known.files[0].name
        return _from_listing(
            listing, names.model_name(name) if name in listing.files else known.quant
        )
    return _from_listing(hub.listing(address.repository, address.revision), address.choice)


def selections(listing: Listing) -> list[Selection]:
    """All that the repository offers, the smallest first."""
    variants = [
        each for each in names.gguf_variants(listing.files) if {*each.shards} <= {*listing.files}
    ]
    found = [_gguf(listing, each) for each in variants]
    if not found and CONFIG_FILE in checkpoint_files(listing.files):
        return [_checkpoint(listing, quant) for quant in reversed(QUANTS)]
    if not found:
        raise _holds_no_model(listing)
    return sorted(found, key=lambda each: each.bytes or 0)


def _from_listing(listing: Listing, choice: str | None) -> Selection:
    variants = names.gguf_variants(listing.files)
    if variant := names.choose_variant(variants, choice):
        return _gguf(listing, variant)
    if CONFIG_FILE in checkpoint_files(listing.files):
        return _checkpoint(listing, importing.import_quant(choice))
    if variants:
        raise AppError(
            f"{listing.repository} has no {choice or names.DEFAULT_QUANT}: choose the "
            f"quant from {', '.join(sorted({each.quant for each in variants}))}."
        )
    raise _holds_no_model(listing)


def _holds_no_model(listing: Listing) -> AppError:
    return AppError(f"{listing.repository} holds no model as GGUF or safetensors: choose another.")


def _gguf(listing: Listing, variant: names.Variant) -> Selection:
    found: dict[Companion, str | None] = {
        "projector": names.choose_projector(listing.files, variant.name),
        "draft head": names.choose_draft(listing.files, variant.name),
    }
    shards = tuple(_listed(listing, name) for name in variant.shards)
    companions = {role: listing.files[name] for role, name in found.items() if name}
    return Selection(variant.name, variant.quant, shards, companions=companions)


def _checkpoint(listing: Listing, quant: str) -> Selection:
    files = tuple(listing.files[name] for name in checkpoint_files(listing.files))
    return Selection(f"{listing.repository.partition('/')[2]}-{quant}", quant, files, True)


def _listed(listing: Listing, name: str) -> RemoteFile:
    if name not in listing.files:
        raise RefusedError(f"{listing.repository} lacks {name}: choose another quant.")
    return listing.files[name]


def _from_catalogue(hub: Hub, known: Suggestion, own: Listing) -> Selection:
    def confirmed(file: KnownFile) -> RemoteFile:
        listing = hub.listing(file.repository, file.revision) if file.repository else own
        listed = _listed(listing, file.name)
        if file.sha256 is None:
            return listed
        if listed.sha256 not in (None, file.sha256) or listed.size not in (None, file.bytes):
            raise RefusedError(
                f"The hub's {file.name} is not the file that Arclight knows: to take it all the "
                f"same, ask for {listing.repository}@main."
            )
        return replace(listed, size=file.bytes, sha256=file.sha256)

    files = tuple(map(confirmed, known.files))
    chosen = Selection(names.model_name(files[0].name), known.quant, files)
    companions: dict[Companion, KnownFile | None] = {
        "projector": known.projector,
        "draft head": known.draft,
    }
    for role, file in companions.items():
        try:
            chosen = chosen.with_companion(role, confirmed(file)) if file else chosen
        except RefusedError as error:
            chosen = chosen.without(role, error)
    return chosen
