"""The main window, which owns the services and puts the pages together."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QByteArray, QEvent, QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QShortcut,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from app import paths
from app.conversations import backups
from app.conversations.errors import DamagedStoreError
from app.conversations.store import ConversationStore
from app.conversations.upkeep import Upkeep
from app.hardware import hardware_sources
from app.monitoring.activity import Activity
from app.projects.shelf import Projects
from app.service.service import ChatService
from app.service.worker import OpenEngine
from app.settings import APPEARANCE, SettingsFile
from app.tools.registry import ToolRegistry
from app.tools.settings import ToolSettingsFile
from app.tools.toolbox import Toolbox
from monitor.sampler import HardwareSampler
from ui.window import theme
from ui.window.api.serving import Serving
from ui.window.chat.given import is_attachable, local_files, picture_reader
from ui.window.chat.page import ChatPage
from ui.window.focus import has_focus_in_sight, move_focus
from ui.window.models import Models
from ui.window.monitor.watched import Watched
from ui.window.notices import NoticeButton, Notices
from ui.window.power import PowerControl
from ui.window.presence import Presence
from ui.window.session import Session
from ui.window.sidebar import Sidebar
from ui.window.translation import tr
from ui.window.updates import Updates
from ui.window.widgets import Action, Centred, Frame, column, discard, row, single_shot

if TYPE_CHECKING:
    from ui.window.projects.page import ProjectsPage

_UPKEEP_MILLISECONDS = 250
_GRAPHS_MILLISECONDS = 50  # after the first paint
_DICTATION_KEY = Qt.Key.Key_F8
_STRIP_WIDTH = 272
_MIN_CHAT_WIDTH = 680  # beside the strip, unless the user asks for that
_NOTICES_WIDTH = 760
_UNSAVED = tr("Some of what was written is not saved yet: copy it, or mend the cause, then close.")
_MODEL_SUFFIXES = (".gguf", ".safetensors")
_TEXT_SIZE = next(option for option in APPEARANCE if option.name == "text_size")


class MainWindow(QMainWindow):
    """`overrides` are engine options that hold for this run, over those of the settings."""

    closing = Signal()
    setting_changed = Signal()
    restyled = Signal()

    def __init__(self, overrides: dict[str, Any], open_engine: OpenEngine | None = None) -> None:
        self.settings = SettingsFile(paths.settings_file())
        theme.apply(self.settings.values.theme)
        super().__init__()
        self.store = ConversationStore(paths.conversations_file())
        self._upkeep = Upkeep(self.store)
        self._sampler = HardwareSampler(hardware_sources())
        self._activity = Activity(self._sampler)
        self._service = ChatService(
            self._activity.record, open_engine, rest_after=self._activity.rest_after
        )
        self._open_engine = open_engine
        self._stack = QStackedWidget()
        self.notices = Notices(self)
        self.models = Models(self, self._service, self.settings, overrides, self.notices)
        self._watched = Watched(self._activity, self.models.manager)
        self.serving = Serving(self, self.models.manager, self.settings, self.notices)
        self._projects = Projects(paths.projects_folder(), self.models.manager)
        self._tools = ToolRegistry(ToolSettingsFile(paths.tools_file()), Toolbox(), self._projects)
        self.session = Session(
            self,
            self.store,
            self.models.manager,
            self.notices,
            self.settings.values.system_prompt,
            self._tools,
            self._projects,
        )
        self.power = PowerControl(
            self, self.models, self.session, self.settings, self._activity.pacer
        )
        self.presence = Presence(self, self.settings, self.models, self.session, self.serving)
        self.updates = Updates(self, self.settings, self.notices)
        self.sidebar = Sidebar(self.session, self.store, self.notices)
        self.chat = ChatPage(self.session, self.models, self._service, self.settings, self.notices)
        self._strip = Frame("strip")  # a stand-in, until the graphs are loaded
        self._strip.setFixedWidth(_STRIP_WIDTH)
        self._strip_asked_for = False
        self._beside_chat = row(self.chat, self._strip, gap=0)
        self._pages: dict[str, QWidget] = {"Chat": Frame(layout=self._beside_chat)}
        self._stack.addWidget(self._pages["Chat"])
        self._foot = Centred(_NOTICES_WIDTH)  # of every page but the chat
        pages = column(self._stack, self._foot, gap=0)
        pages.setStretch(0, 1)
        self.setCentralWidget(Frame(layout=row(self.sidebar, pages, gap=0)))
        self.setWindowTitle("Arclight")
        self.setWindowIcon(theme.logo())
        self.setAcceptDrops(True)
        self.resize(1280, 820)
        self.restoreGeometry(QByteArray.fromBase64(self.settings.values.geometry.encode()))
        self.sidebar.fold(self.settings.values.sidebar_folded)
        self._place_strip()
        self._connect()
        self.show_page("Chat")
        self._start()

    def show_page(self, name: str) -> None:
        """A page is built when it is first opened."""
        if name not in self._pages:
            self._pages[name] = self._make_page(name)
            self._stack.addWidget(self._pages[name])
        self._stack.setCurrentWidget(self._pages[name])
        (self.chat.above_composer if name == "Chat" else self._foot).hold(self.notices.tray)
        self._focus_home().setFocus()
        self.sidebar.show_page("Settings" if name == "Diagnostics" else name)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward, self._focus_home())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """For the keys that no control has wanted."""
        if event.key() == Qt.Key.Key_Escape and self.chat.isVisible():
            self.chat.escape()
        elif event.key() == _DICTATION_KEY:
            self.show_page("Chat")
            self.chat.composer.dictation.hold()
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.notices.press(tr("Undo"))
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == _DICTATION_KEY:
            self.chat.composer.dictation.let_go()
        super().keyReleaseEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        """The control with the focus may have gone while a dialog or another program had it."""
        is_activation = event.type() == QEvent.Type.ActivationChange
        is_back = is_activation and self.isActiveWindow()
        if is_back and not has_focus_in_sight(self):
            self._focus_home().setFocus()
        elif is_activation and not is_back:  # and so it would never hear of a key's release
            self.chat.composer.dictation.let_go()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_strip()
        super().resizeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if is_attachable(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._take(event.mimeData())
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and (self.presence.hide_in_tray() or not self._may_close()):
            event.ignore()
            return
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.closing.emit()
        self.hide()  # at once, however long a large model takes to free
        self.presence.icon.hide()
        self.chat.composer.stop_reading()
        self.chat.composer.dictation.cancel()
        self.session.warming.stop()
        self.session.close()
        self._upkeep.stop()  # while the service can still be told what to forget
        self._remember(geometry=geometry)
        self.serving.close()
        self._tools.toolbox.close()
        self._projects.close()
        self.models.close()
        self._service.close()
        self._watched.close()
        self._sampler.close()
        self.sidebar.stop(wait_seconds=1)
        for timer in self.findChildren(QTimer):  # none may reach the store once it is closed
            timer.stop()
        self._upkeep.wait()
        self.store.close()
        super().closeEvent(event)

    def _focus_home(self) -> QWidget:
        page = self._stack.currentWidget()
        return page if page and page is not self._pages["Chat"] else self.chat.composer.editor

    def _quit(self) -> None:
        if self._may_close():
            self.close()
        else:
            self.presence.come_forward()

    def _may_close(self) -> bool:
        """Not at the first asking, if that would lose words that the disk has not taken."""
        unsaved = self.session.has_unsaved() or self.chat.composer.has_unsaved()
        if not unsaved or _UNSAVED in self.notices.texts():
            return True
        self.notices.problem(_UNSAVED, (tr("Close anyway"), self.close))
        return False

    def _connect(self) -> None:
        self.presence.quit_wanted.connect(self._quit)
        self.presence.free_wanted.connect(self.power.free)
        self.restyled.connect(self.chat.restyle)
        self.sidebar.page_chosen.connect(self.show_page)
        self.sidebar.match_opened.connect(self.chat.find_bar.mark)
        self.sidebar.folded.connect(self._sidebar_folded)
        self.chat.header.models_wanted.connect(lambda: self.show_page("Models"))
        self.chat.header.free_wanted.connect(self.power.free)
        self.chat.header.project_wanted.connect(self._show_project)
        self.chat.header.strip_toggled.connect(self._toggle_strip)
        self.chat.composer.editor.given.connect(self._take)
        self.chat.composer.tools.page_wanted.connect(lambda: self.show_page("Tools"))
        self.session.opened.connect(self._conversation_opened)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_appearance)
        shortcuts: dict[str, Action] = {
            "Ctrl+N": lambda: self.session.open(None),
            "Ctrl+Shift+N": self.session.open_temporary,
            "Ctrl+K": self.sidebar.begin_search,
            "Ctrl+F": self._find,
            "Ctrl+1; Ctrl+L": lambda: self.show_page("Chat"),
            "Ctrl+2": lambda: self.show_page("Models"),
            "Ctrl+3": lambda: self.show_page("Monitor"),
            "Ctrl+4": lambda: self.show_page("API"),
            "Ctrl+5; Ctrl+,": lambda: self.show_page("Settings"),
            "Ctrl+6": lambda: self.show_page("Tools"),
            "Ctrl+7": lambda: self.show_page("Projects"),
            "Ctrl+8": lambda: self.show_page("Compare"),
            "Ctrl+B": self.sidebar.toggle,
            "Ctrl+M": self._toggle_strip,
            "Ctrl++; Ctrl+=": lambda: self._resize_text(1),
            "Ctrl+-": lambda: self._resize_text(-1),
            "Ctrl+0": lambda: self._change_setting("text_size", None),
            "Ctrl+Q": self._quit,
        }
        for keys, action in shortcuts.items():
            shortcut = QShortcut(self)
            shortcut.setKeys(QKeySequence.listFromString(keys))
            shortcut.activated.connect(action)

    def _projects_page(self) -> "ProjectsPage":
        self.show_page("Projects")
        return cast("ProjectsPage", self._pages["Projects"])

    def _show_project(self) -> None:
        self._projects_page().open(self.session.project)

    def _find(self) -> None:
        """In the conversation that is shown, or else among all."""
        if self.chat.transcript.isVisible():
            self.chat.find_bar.begin()
        else:
            self.sidebar.begin_search()

    def _make_page(self, name: str) -> QWidget:
        """Its module is imported only now, which keeps the start quick."""
        match name:
            case "Models":
                from ui.window.models_page import ModelsPage

                return ModelsPage(self.models)
            case "Tools":
                from ui.window.tools.page import ToolsPage

                return ToolsPage(self.session, self.chat.composer.tool_costs, self.notices)
            case "Projects":
                from ui.window.projects.page import ProjectsPage

                return ProjectsPage(self.session, self.models)
            case "Compare":
                from app.comparing.spare import spare_service
                from ui.window.compare.page import ComparePage

                activity = Activity(self._sampler, pacer=self._activity.pacer)
                spare = spare_service(self._service, activity, self._open_engine)
                self.closing.connect(spare.close)
                compare = ComparePage(self.models, self.store, self.settings, spare)
                self.restyled.connect(compare.restyle)
                return compare
            case "Monitor":
                from ui.window.monitor.page import MonitorPage

                return MonitorPage(
                    self._watched, self.models, self.session, self.power, self.show_page
                )
            case "API":
                from ui.window.api.page import ApiPage

                return ApiPage(self.serving, self.models)
            case "Settings":
                from ui.window.settings_page import SettingsPage

                page = SettingsPage(
                    self.settings,
                    self._change_setting,
                    self.models,
                    self.session,
                    self.updates,
                    self.show_page,
                )
                self.setting_changed.connect(page.refresh)
                return page
            case _:
                from ui.window.diagnostics import DiagnosticsPage

                return DiagnosticsPage(self.models)

    def _load_graphs(self) -> None:
        """Their library is slow to import, but `Task` says why no other thread may do it."""
        from ui.window.monitor.strip import Strip

        discard(self._strip)  # first, or the window would widen to hold both
        self._strip = Strip(self._watched)
        self._beside_chat.addWidget(self._strip)
        self._place_strip()

    def _start(self) -> None:
        single_shot(self, _GRAPHS_MILLISECONDS, self._load_graphs).start()
        self.notices.stock(str(DamagedStoreError()), self._store_remedies)
        self.models.start()
        self.serving.start()
        self.updates.check_if_due()
        self.sidebar.refresh()
        last = self.settings.values.last_conversation
        with self.notices.reporting():
            self.session.open(last if self.store.holds(last) else None)
        if self.settings.problem:
            self.notices.problem(self.settings.problem, (tr("Reset"), self._reset_settings))
        self.notices.problem(str(self.store.problem or ""))
        self._start_upkeep()

    def _start_upkeep(self) -> None:
        self._upkeep.deleted.connect(self.session.forget)
        self._upkeep.changed.connect(self.sidebar.refresh)
        self._upkeep.failed.connect(self.notices.problem)
        self._upkeep.start()
        timer = QTimer(self, interval=_UPKEEP_MILLISECONDS)
        timer.timeout.connect(self._upkeep.poll)
        timer.start()

    def _store_remedies(self) -> tuple[NoticeButton, ...]:
        afresh = tr("Start afresh"), lambda: self.session.restore(None)
        if found := backups.listed(self.store.path):
            return (tr("Restore"), lambda: self.session.restore(found[0])), afresh
        return (afresh,)

    def _reset_settings(self) -> None:
        with self.notices.reporting():
            self.settings.reset()

    def _conversation_opened(self) -> None:
        self.show_page("Chat")
        if self.session.conversation is not self.session.temporary:
            self._remember(last_conversation=self.session.conversation.id)

    def _take(self, data: QMimeData) -> None:
        if files := local_files(data):
            self._take_files(files)
        else:
            self.show_page("Chat")
            self.chat.composer.attach([picture_reader(data)])

    def _take_files(self, files: list[Path]) -> None:
        models = [each for each in files if each.suffix.lower() in _MODEL_SUFFIXES or each.is_dir()]
        if self.chat.isVisible() and self.session.project and any(map(Path.is_dir, files)):
            self._show_project()
        if self._stack.currentWidget() is self._pages.get("Projects"):
            self._projects_page().take(files)
        elif models:
            if self.models.chosen:  # the first screen shows its own progress
                self.show_page("Models")
            self.models.add(*models)
        elif files:
            self.show_page("Chat")
            self.chat.composer.attach_files(files)

    def _toggle_strip(self) -> None:
        self._strip_asked_for = self._strip.isHidden()
        self._remember(strip_shown=self._strip_asked_for)
        self._place_strip()

    def _place_strip(self) -> None:
        beside = self.width() - self.sidebar.maximumWidth() - _STRIP_WIDTH
        has_room = beside >= _MIN_CHAT_WIDTH or self._strip_asked_for
        self._strip.setVisible(self.settings.values.strip_shown and has_room)

    def _sidebar_folded(self, folded: bool) -> None:
        self._remember(sidebar_folded=folded)
        self._place_strip()

    def _resize_text(self, step: int) -> None:
        size = self.settings.values.text_size + step
        if _TEXT_SIZE.lowest <= size <= _TEXT_SIZE.highest:
            self._change_setting("text_size", size)

    def _change_setting(self, name: str, value: object) -> None:
        """None means the default."""
        defaults = {option.name: option.default for option in APPEARANCE}
        self._remember(**{name: defaults[name] if value is None else value})
        self._apply_appearance()
        self.setting_changed.emit()

    def _apply_appearance(self) -> None:
        theme.apply(self.settings.values.theme)
        self.restyled.emit()

    def _remember(self, **values: Any) -> None:
        with self.notices.reporting():
            self.settings.change(**values)
