"""The models that Arclight suggests. Each file in resources/catalogue describes one family."""

from __future__ import annotations

import functools
import math
import re
import tomllib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import resources
from app.library import names
from app.library.address import Address
from app.library.entry import Ability, ModelEntry
from app.records import from_json

if TYPE_CHECKING:
    from engine_ext import ModelFile


@dataclass(frozen=True)
class KnownFile:
    """What is left out, the hub says at download time. `bytes` is then only for display."""

    name: str
    bytes: int
    sha256: str | None = None
    repository: str | None = None  # where it is not the model's own
    revision: str | None = None


@dataclass(frozen=True, eq=False)
class Suggestion:
    """One model of a family, in one quant."""

    label: str  # tells it from its family's others
    about: str
    merit: int  # how good its answers are, by our judgement; 0 is never recommended
    repository: str
    quant: str
    files: tuple[KnownFile, ...]
    types: dict[str, Any]  # see `outline.Types`
    revision: str | None = None
    projector: KnownFile | None = None
    draft: KnownFile | None = None
    architecture: str = ""
    config: dict[str, Any] = field(default_factory=dict)  # as in config.json; or else:
    settings: dict[str, Any] = field(default_factory=dict)  # as in the GGUF
    tied: bool = False  # the embedding is the output matrix too
    draft_settings: dict[str, Any] = field(default_factory=dict)
    draft_types: dict[str, Any] = field(default_factory=dict)
    starter: bool = False
    title: str = ""

    @property
    def converts(self) -> bool:
        return not names.is_gguf(self.files[0].name)

    @property
    def address(self) -> Address:
        return Address(self.repository, choice=self.quant)

    @property
    def all_files(self) -> list[KnownFile]:
        return [*self.files, *filter(None, [self.projector, self.draft])]

    @property
    def bytes(self) -> int:
        """What there is to download."""
        return sum(each.bytes for each in self.all_files)

    def matches(self, entry: ModelEntry) -> bool:
        """Also a copy that the user has from elsewhere."""
        same_name = entry.path.name == self.files[0].name.rpartition("/")[2]
        return same_name or entry.is_from(self.address)

    def outlines(self) -> tuple[ModelFile, ModelFile | None]:
        """The model, and the file that holds its draft head, as headers for the memory plan."""
        from app.library.outline import outline, outline_from_config

        if self.config:  # a draft head beside such a model is small, and left out
            return outline_from_config(self.title, self.config, self.types), None
        model = outline(self.title, self.architecture, self.settings, self.types, tied=self.tied)
        if self.draft is None:
            return model, model if "nextn_predict_layers" in self.settings else None
        return model, outline(
            self.draft.name,
            self.architecture,
            self.settings | self.draft_settings,
            self.draft_types,
            draft_only=True,
        )


@dataclass(frozen=True)
class Family:
    title: str
    description: str
    licence: str
    abilities: tuple[Ability, ...]
    models: tuple[Suggestion, ...]


@functools.cache
def families() -> list[Family]:
    """The most capable first."""
    found = (resources.FOLDER / "catalogue").glob("*.toml")
    read = [_family(tomllib.loads(each.read_text("utf-8"))) for each in sorted(found)]
    return sorted(read, key=lambda family: -max(each.merit for each in family.models))


def suggestions() -> list[Suggestion]:
    return [each for family in families() for each in family.models]


def starter() -> Suggestion:
    """The quickest way to see the app work."""
    return next(each for each in suggestions() if each.starter)


def nearest(architecture: str, nbytes: int) -> Suggestion:
    """For a model that cannot run: the closest in size, of the same line if we have that."""
    advised = [each for each in suggestions() if each.merit and not each.starter]
    kin = [each for each in advised if _line(each.architecture) == _line(architecture)]
    return min(kin or advised, key=lambda each: abs(math.log(each.bytes / max(nbytes, 1))))


def _line(architecture: str) -> str:
    """gemma3n and gemma4 are of one line, and GLM's files are also called deepseek2."""
    stem = re.split(r"[^a-z]|moe|hybrid", architecture.lower())[0]
    return {"glm": "deepseek", "chatglm": "deepseek", "ministral": "mistral"}.get(stem, stem)


def suggestion_for(address: Address) -> Suggestion | None:
    """With no choice in the address, the repository's only model."""
    there = [x for x in suggestions() if x.repository.lower() == address.repository.lower()]
    if address.choice is None:
        return there[0] if len(there) == 1 else None
    for each in there:
        known_as = each.quant.lower(), names.model_name(each.files[0].name).lower()
        if address.choice.lower() in known_as:
            return each
    return None


def _family(document: dict[str, Any]) -> Family:
    """The table `every` holds what the family's models have in common."""
    every = document.pop("every", {})
    for model in document["models"]:
        for key, common in every.items():
            # A model's own keys come first, since the first pattern of the types counts.
            own = model.setdefault(key, common)
            if isinstance(common, dict):
                model[key] = own | {name: x for name, x in common.items() if name not in own}
    family = from_json(Family, document)
    several = len(family.models) > 1
    models = (
        replace(each, title=f"{family.title} {each.label}" if several else family.title)
        for each in family.models
    )
    return replace(family, models=tuple(models))
