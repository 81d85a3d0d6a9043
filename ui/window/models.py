"""Which models there are, which is loaded, and what is on its way. The pages only show this."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.library import Library, ModelEntry, catalogue
from app.library.address import Address
from app.library.library import offline_sentence
from app.paths import device_records
from app.service.events import ChatEvent, Failed, LastEvent, Loaded, LoadedModel, LoadProgress
from app.service.job import Job
from app.service.service import ChatService
from app.settings import SettingsFile
from engine_ext import EngineOptions, take_crash
from ui.window.background import JobWatcher, Task
from ui.window.library.arrivals import Arrivals
from ui.window.library.forecasts import Forecasts, Question
from ui.window.notices import Notices

_CLOSE_SECONDS = 1
_OFFLINE_MILLISECONDS = 3000  # how often an absent drive is looked for


class Models(QObject):
    """Entries are told apart by their names: each reading of the library makes new objects."""

    changed = Signal()
    progressed = Signal()
    leaving = Signal()  # the loaded model is about to be freed

    def __init__(
        self,
        parent: QObject,
        service: ChatService,
        settings: SettingsFile,
        overrides: dict[str, Any],
        notices: Notices,
    ) -> None:
        super().__init__(parent)
        self._service, self._settings, self.notices = service, settings, notices
        self._overrides = dict(overrides)
        self.library = Library()
        self.entries: list[ModelEntry] | None = None  # None until the library has been read
        self.chosen: ModelEntry | None = None  # loaded, loading, or loaded by the next message
        self.loaded: LoadedModel | None = None
        self.loading: LoadProgress | None = None
        self.arrivals = Arrivals(self, self.library, notices)
        self.arrivals.arrived.connect(self._welcome)
        self.forecasts = Forecasts(self, self.library, self._question)
        self._previous: ModelEntry | None = None  # the last one that did load
        self._load_failure = ""
        self._load: JobWatcher | None = None
        self._left: LoadedModel | None = None  # which the service may hold for a moment longer
        self._listing: Task[list[ModelEntry]] | None = None
        self._after_listing: list[Callable[[], None]] = []
        self._idle_check = QTimer(self, singleShot=True)
        self._idle_check.timeout.connect(self._unload_if_idle)
        self._offline_check = QTimer(self, singleShot=True, interval=_OFFLINE_MILLISECONDS)
        self._offline_check.timeout.connect(self.refresh)

    def start(self) -> None:
        """Read the library, load the model that was used last, and go on with the downloads."""
        self.refresh(then=self._load_last)
        self.arrivals.start()

    def close(self) -> None:
        self._drop_load()
        self.arrivals.close(_CLOSE_SECONDS)
        self.forecasts.close(_CLOSE_SECONDS)
        if self._listing:
            self._listing.abandon(_CLOSE_SECONDS)

    def refresh(self, then: Callable[[], None] | None = None) -> None:
        """Read the library again: the command line may have changed it, or a drive come or gone."""

        def failed(message: str) -> None:
            self.notices.problem(message)
            self._take_entries(self.entries or [])

        if self._listing:
            self._listing.abandon()
        self._after_listing += filter(None, [then])
        self._listing = Task(self, self.library.entries, self._take_entries, failed)

    def named(self, name: str) -> ModelEntry | None:
        return next((each for each in self.entries or () if each.name == name), None)

    def is_in_use(self, entry: ModelEntry) -> bool:
        return self.in_use() and self.chosen is not None and self.chosen.name == entry.name

    def option_values(self) -> dict[str, Any]:
        """The settings' engine options, under those given on the command line."""
        return self._settings.values.engine | self._overrides

    def options_for(self, entry: ModelEntry | None) -> EngineOptions:
        """A model's own go over those of the settings, and under the command line's."""
        own = entry.options if entry else {}
        return EngineOptions(**(self._settings.values.engine | own | self._overrides))

    def set_option(self, name: str, value: object) -> None:
        self._overrides.pop(name, None)
        with self.notices.reporting():
            self._settings.change(engine=_with(self._settings.values.engine, name, value))
        self.changed.emit()

    def set_own_option(self, model: str, name: str, value: object) -> None:
        """For one model alone. None goes back to what the settings say."""
        if (entry := self.named(model)) is None:
            return
        self._overrides.pop(name, None)
        changed = replace(entry, options=_with(entry.options, name, value))
        self._take_entries([changed if each is entry else each for each in self.entries or ()])
        Task(
            self,
            lambda: self.library.set_option(model, name, value),
            lambda _: self.refresh(),
            self.notices.problem,
        )

    @property
    def idle_minutes(self) -> int:
        """After how long without work the model is unloaded; 0 is never."""
        return self._settings.values.idle_minutes

    def set_idle_minutes(self, minutes: int) -> None:
        with self.notices.reporting():
            self._settings.change(idle_minutes=minutes)
        self._unload_if_idle()

    def needs_reload(self) -> bool:
        return bool(self.loaded and self.loaded.options != self.options_for(self.chosen))

    def load(self, entry: ModelEntry) -> None:
        entry = self.named(entry.name) or entry
        self._leave()
        self.notices.dismiss(_is_ready(entry))
        self.chosen, self.loading = entry, LoadProgress(0)
        job = self._service.load(entry.path, self.options_for(entry), entry.name)
        self._load = JobWatcher(self, job, lambda events: self._follow(events, entry))
        self.changed.emit()

    def reload(self) -> None:
        if self.chosen:
            self.load(self.chosen)

    def ensure_loaded(self) -> None:
        if not self.in_use():
            self.reload()

    def in_use(self) -> bool:
        """Whether the chosen model is in memory, or on its way there."""
        return self.loaded is not None or self.loading is not None

    def unload(self) -> None:
        """Free the memory, or give up a load. The next message loads the model again."""
        self._leave()
        self._service.unload()
        self.changed.emit()

    def follow_service(self) -> None:
        """Catch up with a model that someone else, such as the API, has had loaded."""
        held = self._service.model
        if self._load or held is self.loaded or (held and held is self._left):
            return
        self.loaded = held
        if held:
            self.chosen = self.named(held.name) or self.chosen
        self._unload_if_idle()
        self.changed.emit()

    def diagnose(self) -> Job:
        self.unload()
        model = self.chosen.path if self.chosen else None
        return self._service.diagnose(model, self.options_for(self.chosen))

    def fetch(self, repository: str) -> None:
        """Download a repository's only model, or its usual quant."""
        if known := catalogue.suggestion_for(Address(repository)):
            self.arrivals.download(known.address, known.title, known.bytes)
        else:
            self.arrivals.download(Address(repository), repository, None)

    def add(self, *paths: Path) -> None:
        """GGUF files, folders of them, or checkpoints to convert."""
        self.arrivals.add(paths)

    def remove(self, entry: ModelEntry) -> None:
        freed = None
        if self.chosen and self.chosen.name == entry.name:
            self._leave()
            self.chosen, freed = None, self._service.unload()
            self.changed.emit()

        def work() -> None:
            list(freed or ())  # Windows cannot delete a file that the engine still maps
            self.library.remove(entry.name)

        Task(self, work, lambda _: self.refresh(), self.notices.problem)

    def _leave(self) -> None:
        self.leaving.emit()
        self._drop_load()
        self.notices.dismiss(self._load_failure)
        self._left = self._service.model
        self.loaded = self.loading = None

    def _drop_load(self) -> None:
        if self._load:
            self._load.abandon()
            self._load = None

    def _follow(self, events: list[ChatEvent], entry: ModelEntry) -> None:
        if not events:
            return
        event = events[-1]
        if isinstance(event, LoadProgress):
            self.loading = event
            self.progressed.emit()
        elif isinstance(event, LastEvent):
            self._load = self.loading = None
            if isinstance(event, Loaded):
                self.loaded, self._previous = event.model, entry
                if event.model.warnings:
                    self.notices.advice(" ".join(event.model.warnings))
                with self.notices.reporting():
                    self._settings.change(last_model=entry.name)
                self._unload_if_idle()
            elif isinstance(event, Failed):
                self.refresh(then=lambda: self._report_failure(entry.name, event.message))
            self.changed.emit()

    def _report_failure(self, name: str, reason: str) -> None:
        entry = self.named(name)
        offline = entry and not entry.online and offline_sentence(entry)
        text = self._load_failure = offline or f"{name} did not load. {reason}"
        previous = self._previous and self.named(self._previous.name)
        if previous and previous.name != name:
            self.notices.problem(text, ("Previous model", lambda: self.load(previous)))
        else:
            self.notices.problem(text)

    def _unload_if_idle(self) -> None:
        """Or else look again when it first could be."""
        if not (self.loaded and self.idle_minutes):
            return
        left = self.idle_minutes * 60 - self._service.idle_seconds
        if left > 0:
            self._idle_check.start(round(left * 1000) + 1)
        else:
            self.unload()

    def _load_last(self) -> None:
        self.chosen = self.chosen or self.named(self._settings.values.last_model)
        if not (crash := take_crash(device_records())):
            if self.chosen and self.chosen.online:
                self.ensure_loaded()
            self.changed.emit()
            return

        def play_safe() -> None:
            for name, value in crash.safe_options.items():
                self.set_option(name, value)
                if self.chosen and name in self.chosen.options:
                    self.set_own_option(self.chosen.name, name, None)
            self.reload()

        # Loading at once could bring the same crash about at every start.
        remedies = ("Use safe settings", play_safe), ("Try again", self.ensure_loaded)
        self.notices.problem(crash.message, *remedies)
        self.changed.emit()

    def _take_entries(self, entries: list[ModelEntry]) -> None:
        def facts() -> object:
            return self.entries and [(each, each.online) for each in self.entries]

        if self._listing:
            self._listing.abandon()
        before, self._listing, self.entries = facts(), None, entries
        if self.chosen:
            self.chosen = self.named(self.chosen.name) or self.chosen
        if not all(each.online for each in entries):
            self._offline_check.start()
        while self._after_listing:
            self._after_listing.pop(0)()
        if facts() != before:
            self.changed.emit()

    def _welcome(self, entries: list[ModelEntry]) -> None:
        first = entries[0]
        if len(entries) > 1:
            self.notices.remark(f"{len(entries)} models are in the library now.")
        elif self.chosen is None:
            self.load(first)
        elif not self.is_in_use(first):
            self.notices.advice(_is_ready(first), ("Load", lambda: self.load(first)))
        self.refresh()

    def _question(self) -> Question:
        models = [(each, self.options_for(each)) for each in self.entries or () if each.online]
        return Question(self.options_for(None), models, self.loaded)


def _is_ready(entry: ModelEntry) -> str:
    """It stays until it is answered, since a download may end while nobody watches."""
    return f"{entry.name} is ready."


def _with(options: dict[str, Any], name: str, value: object) -> dict[str, Any]:
    others = {key: each for key, each in options.items() if key != name}
    return others if value is None else others | {name: value}
