"""The order of the Tab key. Qt's own is the order in which widgets were made, and pages and
messages are made when they are needed."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QScrollArea, QWidget

from ui.window.widgets import ancestors


def has_focus_in_sight(window: QWidget) -> bool:
    current = window.focusWidget()
    return current is not None and current.isVisible() and current.isEnabled()


def move_focus(window: QWidget, forward: bool, home: QWidget) -> bool:
    """To the next or previous control in reading order. False if there is none.

    Qt also asks for this when the control that has the focus is hidden or disabled. It then goes
    `home`, and never to a button, which the next typed space would press.
    """
    if not has_focus_in_sight(window):
        home.setFocus()
        return True
    current = window.focusWidget()
    if not (stops := list(_stops(window, current))):
        return False
    place = stops.index(current) + (1 if forward else -1) if current in stops else 0
    stop = stops[place % len(stops)]
    stop.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    for parent in ancestors(stop):
        if isinstance(parent, QScrollArea):
            parent.ensureWidgetVisible(stop)
    return True


def _stops(widget: QWidget, current: QWidget | None) -> Iterator[QWidget]:
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    is_grouped = isinstance(widget, QAbstractButton) and widget.group()  # Qt keeps Tab for one
    if widget is current or is_grouped or (takes_tab and not widget.focusProxy()):
        yield widget
    others = (each for each in widget.children() if isinstance(each, QWidget))
    for child in dict.fromkeys([*_laid_out(widget.layout()), *others]):
        if child.isVisible() and child.isEnabled() and not child.isWindow():
            yield from _stops(child, current)


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for place in range(layout.count() if layout else 0):
        if layout and (item := layout.itemAt(place)):
            widget = item.widget()
            yield from [widget] if widget else _laid_out(item.layout())
