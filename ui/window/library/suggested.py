"""The catalogue: each family of models, and how each of them would run here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from app.library import catalogue, wording
from app.library.catalogue import Family, Suggestion
from ui.window import figures
from ui.window.library.parts import Fit, GetButton, ability_tags, download_if_sensible, model_row
from ui.window.library.plan_view import show_plan
from ui.window.models import Models
from ui.window.options import settings_card
from ui.window.translation import tr
from ui.window.widgets import Button, Frame, Label, ShortLabel, clear, column, row

if TYPE_CHECKING:
    from engine_ext import Placement


class Suggested(Frame):
    def __init__(self, models: Models) -> None:
        self._best = column()
        cards = [
            settings_card(_family_head(family), *(_Row(models, each) for each in family.models))
            for family in catalogue.families()
        ]
        super().__init__(layout=column(self._best, *cards, None, gap=14))
        self._models = models
        self._shown: object = None
        models.forecasts.changed.connect(self._show_best)
        self._show_best()

    def _show_best(self) -> None:
        models, outlook = self._models, self._models.forecasts.outlook
        best = outlook.recommended if outlook else None
        if (shown := (best, best and plan_of(models, best))) != self._shown:
            self._shown = shown
            clear(self._best)
            if best:
                self._best.addWidget(settings_card(recommendation(self, models, best, brief=True)))


def recommendation(
    parent: QWidget, models: Models, best: Suggestion, *, brief: bool = False
) -> Frame:
    outlook = models.forecasts.outlook
    family = next(each for each in catalogue.families() if best in each.models)
    machine = " · ".join(wording.machine_in_words(outlook.machine)) if outlook else ""
    fit = Fit(inline=True)
    fit.show_plan(plan_of(models, best))
    get = get_button(
        parent, models, best, tr("Download {0}", figures.size(best.bytes)), primary=True
    )
    words = (
        tr(best.about) if brief else tr("{0} Licence: {1}.", tr(family.description), family.licence)
    )
    about = Label(words, "muted", wrap=True)
    return Frame(
        layout=column(
            row(Label(tr("Best for this PC"), "accent"), 8, None, ShortLabel(machine, "small")),
            column(ShortLabel(best.title, "title"), about, gap=4),
            4,
            row(fit, None, get),
            margins=(0, 14, 0, 16),
        )
    )


def get_button(
    parent: QWidget,
    models: Models,
    each: Suggestion,
    text: str = tr("Download"),
    *,
    primary: bool = False,
) -> GetButton:
    def ask() -> None:
        download_if_sensible(parent, plan_of(models, each), lambda: models.fetch(each))

    return GetButton(models, each.address, each.matches, ask, text=text, primary=primary)


def plan_of(models: Models, each: Suggestion) -> Placement | None:
    outlook = models.forecasts.outlook
    return outlook.suggestions.get(each) if outlook else None


def _family_head(family: Family) -> Frame:
    title = row(Label(family.title, "heading"), 4, *ability_tags(family.abilities), gap=4)
    title.addStretch(1)
    title.addWidget(ShortLabel(family.licence, "small"))
    description = Label(tr(family.description), "muted", wrap=True)
    return Frame(layout=column(title, description, gap=6, margins=(0, 14, 0, 14)))


class _Row(Frame):
    def __init__(self, models: Models, each: Suggestion) -> None:
        super().__init__()
        self._models, self._suggestion = models, each
        self._fit, self._advised = Fit(), Label(tr("Recommended"), "badge")
        self._room = Label(tr("Too little disk space"), "tag")
        self._explain = Button(tr("Memory plan"), self._show_plan, "icon", "info")
        words = column(
            row(Label(each.label, "strong"), self._advised, self._room, None),
            ShortLabel(f"{figures.size(each.bytes)} · {tr(each.about)}", "small"),
            gap=3,
        )
        line = model_row(words, self._fit, self._explain, get_button(self, models, each))
        self.setLayout(column(line))
        models.forecasts.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        outlook, plan = self._models.forecasts.outlook, plan_of(self._models, self._suggestion)
        self._advised.setVisible(bool(outlook and outlook.recommended is self._suggestion))
        self._fit.show_plan(plan)
        self._room.setVisible(bool(outlook and self._suggestion in outlook.too_large))
        self._explain.setEnabled(plan is not None)

    def _show_plan(self) -> None:
        if plan := plan_of(self._models, self._suggestion):
            show_plan(self, self._suggestion.title, plan)
