"""The Models page: what is on this PC, the catalogue, the hub, and servers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QWidget

from app.library import wording
from ui.window.library.arrival_list import ArrivalList
from ui.window.library.hub_search import HubSearch
from ui.window.library.installed import Installed
from ui.window.library.parts import choose_model_files, choose_model_folder
from ui.window.library.servers import Servers
from ui.window.library.suggested import Suggested
from ui.window.models import Models
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, Frame, Label, Page, ShortLabel, column, row

INSTALLED, CATALOGUE, HUB, SERVERS = (
    tr("On this PC"),
    tr("Catalogue"),
    "Hugging Face",
    tr("Servers"),
)

_WIDTH, _MARGIN = 800, 32
_DOCK_INSET = 20  # its cards line up with the page's, under a smaller margin
_DOCK_SHARE = 0.4  # of the height, at most


class ModelsPage(Frame):
    """Downloads are docked below the lists, so that they are seen from anywhere in them."""

    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self._machine = ShortLabel(tr("Looking at this PC…"), "muted")
        self._tabs = {
            name: Button(name, partial(self.show_tab, name), "tab")
            for name in (INSTALLED, CATALOGUE, HUB, SERVERS)
        }
        group = QButtonGroup(self)
        for button in self._tabs.values():
            button.setCheckable(True)
            group.addButton(button)
        self._views: dict[str, QWidget] = {}
        self._shown = column()
        self._page = Page(_WIDTH, _MARGIN)
        self._page.add(
            row(
                column(Label(tr("Models"), "title"), self._machine, gap=4),
                None,
                Button(
                    tr("Add a file"), lambda: choose_model_files(self, models), icon="file-plus"
                ),
                Button(
                    tr("Add a folder"),
                    lambda: choose_model_folder(self, models),
                    icon="folder-plus",
                ),
            ),
            column(row(*self._tabs.values(), None, gap=22), Frame("rule"), gap=0),
            self._shown,
            None,
        )
        self._arrivals = ArrivalList(models.arrivals)
        self._dock = Page(_WIDTH + 2 * _DOCK_INSET, _MARGIN - _DOCK_INSET)
        self._dock.add(row(self._arrivals, margins=(_DOCK_INSET, 0, _DOCK_INSET, 0)))
        self._rule = Frame("rule")
        self.setLayout(column(self._page, self._rule, self._dock, gap=0))
        self._arrivals.follow()
        self._size_dock()
        models.arrivals.changed.connect(self._size_dock)
        models.changed.connect(self._forecast)
        models.forecasts.changed.connect(self._show_machine)
        self._show_machine()
        self.show_tab(INSTALLED if models.entries or models.arrivals.additions else CATALOGUE)

    def show_tab(self, name: str) -> None:
        """A view is built when it is first opened."""
        makers: dict[str, Callable[[], QWidget]] = {
            INSTALLED: self._installed,
            CATALOGUE: lambda: Suggested(self._models),
            HUB: lambda: HubSearch(self._models),
            SERVERS: lambda: Servers(self._models),
        }
        if name not in self._views:
            self._views[name] = makers[name]()
            self._shown.addWidget(self._views[name])
        for each, view in self._views.items():
            view.setVisible(each == name)
        self._tabs[name].setChecked(True)
        if isinstance(search := self._views[name], HubSearch):
            search.field.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._models.refresh(then=self._models.forecasts.refresh)
            self._models.arrivals.search()
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_dock()
        super().resizeEvent(event)

    def _size_dock(self) -> None:
        for part in self._rule, self._dock:
            part.setVisible(not self._arrivals.isHidden())
        self._dock.body.invalidate()
        wanted = self._dock.body.totalHeightForWidth(self.width())
        wanted = wanted if wanted > 0 else self._dock.body.totalSizeHint().height()
        self._dock.setFixedHeight(min(wanted, round(self.height() * _DOCK_SHARE)))

    def _installed(self) -> QWidget:
        view = Installed(self._models)
        view.catalogue_wanted.connect(partial(self.show_tab, CATALOGUE))
        return view

    def _forecast(self) -> None:
        if self.isVisible():
            self._models.forecasts.refresh()

    def _show_machine(self) -> None:
        forecasts = self._models.forecasts
        if forecasts.outlook:
            self._machine.setText(" · ".join(wording.machine_in_words(forecasts.outlook.machine)))
        elif forecasts.problem:
            self._machine.setText(reworded(forecasts.problem))
