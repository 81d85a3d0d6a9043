"""Looking around the hub. Each function asks it, so call them only when the user does."""

from dataclasses import dataclass, replace

from app.library import names
from app.library.address import Address
from app.library.hub import Hub, SearchResult
from app.library.preview import Preview, preview
from app.library.selection import Selection, select, selections

_PATIENCE_SECONDS = 5  # someone is watching, and would rather be told


@dataclass(frozen=True)
class Offer:
    """One of a repository's models."""

    address: Address
    selection: Selection


@dataclass(frozen=True)
class Repository:
    name: str
    licence: str
    offers: list[Offer]  # the smallest first
    likeliest: Offer  # the one that the address names, or else the usual choice


def search(words: str) -> list[SearchResult]:
    with Hub(patience=_PATIENCE_SECONDS) as hub:
        return hub.search(words)


def look_up(address: Address) -> Repository:
    with Hub(patience=_PATIENCE_SECONDS) as hub:
        listing = hub.listing(address.repository, address.revision)
    offers = [
        Offer(replace(address, choice=each.quant if each.converts else each.name), each)
        for each in selections(listing)
    ]
    liked = [each.upper() for each in (address.choice or "", *names.PREFERRED_QUANTS)]
    matches = (
        each
        for wanted in liked
        for each in offers
        if wanted in (each.selection.quant.upper(), each.selection.name.upper())
    )
    return Repository(address.repository, listing.licence, offers, next(matches, offers[0]))


def inspect(address: Address) -> Preview:
    """Costs the headers: a few megabytes."""
    with Hub(patience=_PATIENCE_SECONDS) as hub:
        return preview(hub, select(hub, address))
