"""Operates the window as a person would: by the names of its buttons, and by typing."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel, QListWidget, QMenu, QTextBrowser, QWidget

TINY_MODELS = Path(__file__).parents[1] / "fixtures" / "tiny"


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.patience = 10_000  # milliseconds

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=self.patience)

    def visible(self, kind=QWidget):
        """From the top of the window down."""
        found = [each for each in self.window.findChildren(kind) if each.isVisible()]
        return sorted(found, key=lambda each: each.mapToGlobal(QPointF()).y())

    def named(self, name):
        """A dialog's control comes before one of that name behind it, wherever each may lie."""
        found = [each for each in self.visible() if each.accessibleName() == name]
        in_dialog = [each for each in found if each.window() is QApplication.activeModalWidget()]
        return in_dialog or found

    def find(self, name, place=-1):
        self.wait(lambda: self.named(name) and self.named(name)[place].isEnabled())
        return self.named(name)[place]

    def click(self, name, place=-1):
        self.qtbot.wait(1)  # for new widgets to be laid out
        self.qtbot.mouseClick(self.find(name, place), Qt.MouseButton.LeftButton)

    def pick(self, text):
        """From the menu that is open."""
        (menu,) = self.visible(QMenu)
        action = next(each for each in menu.actions() if each.text().startswith(text))
        menu.setActiveAction(action)
        self.qtbot.keyClick(menu, Qt.Key.Key_Return)

    def type(self, name, text, enter=False):
        field = self.find(name)
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        if enter:
            self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def press(self, keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.qtbot.keySequence(self.window.focusWidget() or self.window, keys)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        self.drop_data(data)

    def drop_data(self, data):
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
        place = QPointF(self.window.rect().center())
        try:
            entering = QDragEnterEvent(place, *how)
        except TypeError:  # the older Qt that runs under wine takes only whole pixels
            entering = QDragEnterEvent(place.toPoint(), *how)
        for event in (entering, QDropEvent(place, *how)):
            QApplication.sendEvent(self.window, event)

    def send(self, text):
        self.type("Message", text, enter=True)

    def ask(self, text):
        self.send(text)
        self.wait_for_reply()

    def wait_for_reply(self):
        self.wait(lambda: not self.window.session.replies.writing())

    def wait_for_model(self):
        self.wait(lambda: self.window.models.loaded)

    def serve_the_api(self):
        self.click("API")
        self.type("Port", "0", enter=True)
        self.click("Serve the API")
        self.wait_to_see("answers programs on this PC")

    def reads(self):
        """The texts of the conversation."""
        self.qtbot.wait(1)
        return [each.toPlainText() for each in self.visible(QTextBrowser)]

    def sees(self, text):
        return any(text in label.text() for label in self.visible(QLabel))

    def wait_to_see(self, text):
        self.wait(lambda: self.sees(text))

    def titles(self):
        """The sidebar's rows, headings included."""
        (listed,) = self.visible(QListWidget)
        return [listed.item(number).text() for number in range(listed.count())]

    def row(self, title):
        self.wait(lambda: title in self.titles())
        (listed,) = self.visible(QListWidget)
        return listed, listed.visualItemRect(listed.item(self.titles().index(title))).center()

    def open(self, title):
        listed, place = self.row(title)
        self.qtbot.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def menu_of(self, title):
        listed, place = self.row(title)
        listed.customContextMenuRequested.emit(place)
