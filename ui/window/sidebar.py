"""The sidebar: the conversations, their search, and the way to each page."""

import datetime
import re
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFileDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
)

from app.conversations.store import ConversationStore, Summary
from app.conversations.tree import clean_title
from ui.window import theme
from ui.window.background import Task
from ui.window.notices import Notices
from ui.window.session import Session
from ui.window.widgets import Button, Frame, Label, add_action, column, row, single_shot, tooltip

PAGES = {"Models": "cube", "Monitor": "activity", "API": "terminal-window", "Settings": "gear-six"}

_WIDTH, _FOLDED_WIDTH = 240, 52
_ROW_HEIGHT = 34
_BATCH = 100
_TYPING_MILLISECONDS = 120
_SUMMARY = Qt.ItemDataRole.UserRole
_WHILE_FOCUSED = Qt.ShortcutContext.WidgetShortcut
_EXPORTS = {"Markdown (*.md)": ".md", "JSON, with every branch (*.json)": ".json"}


class Sidebar(Frame):
    page_chosen = Signal(str)
    folded = Signal(bool)

    def __init__(self, session: Session, store: ConversationStore, notices: Notices) -> None:
        super().__init__("sidebar")
        self._session, self._store, self._notices = session, store, notices
        self._limit = _BATCH
        self._page = "Chat"
        self._query: Task[list[Summary]] | None = None
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setProperty("kind", "search")
        self.search.setAccessibleName("Search conversations")
        self._magnifier = self.search.addAction(
            theme.icon("magnifying-glass"), QLineEdit.ActionPosition.LeadingPosition
        )
        pause = single_shot(self, _TYPING_MILLISECONDS, self.refresh)
        self.search.textChanged.connect(lambda _text: pause.start())
        self._list = ConversationList(session)
        self._list.verticalScrollBar().valueChanged.connect(self._list_more)
        self.search.returnPressed.connect(self._go_to_results)
        for keys, action in (("Down", self._go_to_results), ("Esc", self._end_search)):
            QShortcut(QKeySequence(keys), self.search, action).setContext(_WHILE_FOCUSED)
        self._empty = Label(kind="small", wrap=True).centred()
        self._empty.setContentsMargins(8, 20, 8, 0)
        self._unsaved = Label("Conversations are not being saved.", "error", wrap=True).centred()
        self._pages = {
            name: self._page_button(name, icon, "nav").wide() for name, icon in PAGES.items()
        }
        logo = QLabel()
        logo.setPixmap(theme.logo().pixmap(QSize(24, 24), self.devicePixelRatioF()))
        fold = Button("Fold the sidebar", self.toggle, "icon", "caret-double-left")
        self._whole = Frame(
            layout=column(
                row(logo, Label("Arclight", "heading"), None, fold, gap=10, margins=(6, 2, 0, 6)),
                Button("New chat", lambda: session.open(None), icon="plus").wide(),
                self.search,
                self._empty,
                self._list,
                self._unsaved,
                column(*self._pages.values(), gap=2),
                margins=12,
            )
        )
        self._icons = {name: self._page_button(name, icon, "icon") for name, icon in PAGES.items()}
        self._rail = Frame(
            layout=column(
                Button("Unfold the sidebar", self.toggle, "icon", "caret-double-right"),
                8,
                Button("New chat", lambda: session.open(None), "icon", "plus"),
                Button("Search", self.begin_search, "icon", "magnifying-glass"),
                Button("Chat", lambda: self.page_chosen.emit("Chat"), "icon", "chat-circle"),
                None,
                *self._icons.values(),
                margins=(12, 14, 12, 14),
            )
        )
        self.setLayout(row(self._whole, self._rail, gap=0))
        self.fold(False)
        session.changed.connect(self._mark_writing)
        session.listed.connect(self.refresh)
        session.opened.connect(self._mark_open)

    def show_page(self, name: str) -> None:
        self._page = name
        for each, button in (*self._pages.items(), *self._icons.items()):
            button.setChecked(each == name)
        self._mark_open()

    def fold(self, folded: bool) -> None:
        """Folded, it is a narrow rail of icons."""
        self._whole.setHidden(folded)
        self._rail.setVisible(folded)
        self.setFixedWidth(_FOLDED_WIDTH if folded else _WIDTH)

    def toggle(self) -> None:
        self.fold(folded := self._rail.isHidden())
        self.folded.emit(folded)

    def begin_search(self) -> None:
        if self._whole.isHidden():
            self.toggle()
        self.search.setFocus()
        self.search.selectAll()

    def refresh(self) -> None:
        query, limit, store = self.search.text().strip(), self._limit, self._store
        self.stop()
        self._query = Task(
            self,
            lambda: store.search(query) if query else store.summaries(limit),
            lambda found: self._show(found, searching=bool(query)),
            self._failed,
        )

    def stop(self, wait_seconds: float = 0) -> None:
        if self._query:
            self._query.abandon(wait_seconds)
            self._query = None

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._magnifier.setIcon(theme.icon("magnifying-glass"))
        super().changeEvent(event)

    def _page_button(self, name: str, icon: str, kind: str) -> Button:
        button = Button(name, lambda: self.page_chosen.emit(name), kind, icon)
        button.setCheckable(True)
        return button

    def _go_to_results(self) -> None:
        if self._list.count():
            self._list.setFocus()
            self._list.setCurrentRow(1)  # under its heading

    def _end_search(self) -> None:
        self.search.clear()
        self.page_chosen.emit(self._page)

    def _failed(self, message: str) -> None:
        self._query = None
        self._notices.problem(message)

    def _show(self, found: list[Summary], searching: bool) -> None:
        self._query = None
        self._list.show_summaries(found, searching)
        self._empty.setText("Nothing found." if searching else "Your chats will appear here.")
        self._empty.setVisible(not found)
        self._unsaved.setVisible(self._store.problem is not None)
        self._mark_open()
        self._mark_writing()

    def _mark_writing(self) -> None:
        self._list.mark_writing(self._session.replies.writing())

    def _mark_open(self) -> None:
        self._list.mark(self._session.conversation.id if self._page == "Chat" else None)

    def _list_more(self, position: int) -> None:
        at_end = position and position == self._list.verticalScrollBar().maximum()
        if at_end and self._list.count() > self._limit and not self.search.text():
            self._limit += _BATCH
            self.refresh()


class ConversationList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._summaries: dict[str, Summary] = {}
        self.setAccessibleName("Conversations")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QAbstractItemView.EditTrigger.EditKeyPressed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self._more = Button("More", self._menu_of_hovered, "icon", "dots-three-bold")
        self._more.setParent(self.viewport())
        self._more.hide()
        self.itemClicked.connect(self._open)
        self.itemChanged.connect(self._rename)
        self.itemEntered.connect(self._hover)
        self.viewportEntered.connect(self._more.hide)
        self.verticalScrollBar().valueChanged.connect(self._more.hide)
        self.customContextMenuRequested.connect(self._menu)

    def show_summaries(self, summaries: list[Summary], searching: bool) -> None:
        editing = self.state() == QAbstractItemView.State.EditingState
        if editing and summaries == list(self._summaries.values()):
            return  # drawing them again would end the renaming
        position = self.verticalScrollBar().value()
        self._summaries = {each.id: each for each in summaries}
        self._more.hide()
        self.clear()
        group = None
        for summary in summaries:
            if group != (name := "Results" if searching else _group(summary)):
                group = name
                self._add(name, Qt.ItemFlag.NoItemFlags, None)
            flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            self._add(summary.title, flags | Qt.ItemFlag.ItemIsEditable, summary.id)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position)

    def mark(self, conversation_id: str | None) -> None:
        self.clearSelection()
        for number in range(self.count() if conversation_id else 0):
            if self.item(number).data(_SUMMARY) == conversation_id:
                self.setAutoScroll(False)
                self.setCurrentRow(number)
                self.setAutoScroll(True)

    def mark_writing(self, conversation_ids: set[str]) -> None:
        with QSignalBlocker(self):  # a change of an item is otherwise a new title
            for item in map(self.item, range(self.count())):
                is_writing = item.data(_SUMMARY) in conversation_ids
                if is_writing == item.icon().isNull():
                    item.setIcon(
                        theme.icon("chat-circle-dots", "accent") if is_writing else QIcon()
                    )
                    spoken = "A reply is being written" if is_writing else None
                    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, spoken)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        editing = self.state() == QAbstractItemView.State.EditingState
        if item and not editing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(item)
        elif item and event.key() == Qt.Key.Key_Delete and item.data(_SUMMARY):
            self._session.delete_conversation(item.data(_SUMMARY))
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._more.hide()
        super().leaveEvent(event)

    def _add(self, text: str, flags: Qt.ItemFlag, conversation_id: str | None) -> None:
        item = QListWidgetItem(text)
        item.setFlags(flags)
        item.setSizeHint(QSize(0, _ROW_HEIGHT))
        if conversation_id:
            item.setData(_SUMMARY, conversation_id)
            item.setToolTip(tooltip(text))
        else:
            item.setFont(theme.font(11, strong=True))
        self.addItem(item)

    def _open(self, item: QListWidgetItem) -> None:
        if summary := self._summaries.get(item.data(_SUMMARY)):
            self._session.open(summary.id, summary.match)

    def _rename(self, item: QListWidgetItem) -> None:
        summary = self._summaries[item.data(_SUMMARY)]
        with QSignalBlocker(self):
            self._session.update_conversation(
                summary.id, title=clean_title(item.text()) or summary.title
            )

    def _hover(self, item: QListWidgetItem) -> None:
        box = self.visualItemRect(item)
        self._more.adjustSize()
        self._more.move(box.right() - self._more.width() - 2, box.top() + 3)
        self._more.setVisible(bool(item.data(_SUMMARY)))

    def _menu_of_hovered(self) -> None:
        self._menu(self._more.geometry().bottomLeft())

    def _menu(self, place: QPoint) -> None:
        item = self.itemAt(place)
        if not item or not (summary := self._summaries.get(item.data(_SUMMARY))):
            return
        session, menu, number = self._session, QMenu(self), self.row(item)
        add_action(menu, "Rename", "pencil-simple", lambda: self.editItem(self.item(number)))
        add_action(
            menu,
            "Unpin" if summary.pinned else "Pin",
            "push-pin",
            lambda: session.update_conversation(summary.id, pinned=not summary.pinned),
        )
        add_action(menu, "Export…", "export", lambda: self._export(summary))
        menu.addSeparator()
        add_action(menu, "Delete", "trash", lambda: session.delete_conversation(summary.id))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(self.viewport().mapToGlobal(place))

    def _export(self, summary: Summary) -> None:
        stem = re.sub(r"[^\w -]+", "", summary.title).strip() or "Conversation"
        name, kind = QFileDialog.getSaveFileName(self, "Export", stem, ";;".join(_EXPORTS))
        if name:
            known = Path(name).suffix.lower() in _EXPORTS.values()
            self._session.export(summary.id, Path(name if known else name + _EXPORTS[kind]))


def _group(summary: Summary) -> str:
    if summary.pinned:
        return "Pinned"
    day = datetime.datetime.fromtimestamp(summary.updated, datetime.UTC).astimezone().date()
    age = (datetime.datetime.now().astimezone().date() - day).days
    if age < 7:
        return "Today" if age <= 0 else "Yesterday" if age == 1 else "Last 7 days"
    return f"{day:%B %Y}"
