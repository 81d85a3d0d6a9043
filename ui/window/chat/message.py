"""One message: its text, and the row of things that can be done with it."""

import functools
import re

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFormLayout, QLayout, QSizePolicy, QTextBrowser, QWidget

from app.chat.summary import asks_for_summary
from app.conversations.tree import Draft, Message
from ui.window import figures, theme
from ui.window.chat import facts
from ui.window.chat.edit_box import EditBox
from ui.window.chat.pictures import Thumbnail, fitted
from ui.window.chat.sources import SourceList
from ui.window.chat.tray import FileChip
from ui.window.session import Session
from ui.window.text.fitted import FittedText
from ui.window.text.markdown import MarkdownView
from ui.window.translation import reworded, tr
from ui.window.widgets import (
    Action,
    Button,
    CopyButton,
    Frame,
    Label,
    ShortLabel,
    clear,
    column,
    discard,
    row,
    tooltip,
)

_FOLDED_CHARACTERS = 1500
_CAN_GO_ON = ("sent", "cancelled", "interrupted", "length", "context", "failed")
_PICTURES_IN_A_ROW = 2
_PICTURE_SIDES = 260, 150  # alone, and among others


class MessageView(QWidget):
    """What all kinds of message share: the row of actions, and editing in place."""

    def __init__(self, session: Session, message: Message, pixels: int) -> None:
        super().__init__()
        self.message = message
        self._session, self._pixels = session, pixels
        self._body = Frame()
        self._actions = row(gap=2)
        self._footer = Frame(layout=self._actions)
        self._footer.setFixedHeight(30)
        self._footer_state: object = None
        self._editing: EditBox | None = None
        self._cut_line: Frame | None = None
        self._is_left_out = False
        self._layout = column(self._body, self._footer, gap=4)
        self.setLayout(self._layout)

    def show_cut(self, place: int, left_out: int) -> None:
        """Mark it by its place in a branch of which the first `left_out` no longer fit."""
        self._is_left_out, is_first_seen = place < left_out, 0 < place == left_out
        if is_first_seen and not self._cut_line:
            why = (
                tr("the summary stands for it")
                if asks_for_summary(self.message)
                else tr("the context is full")
            )
            words = Label(tr("The model no longer sees what is above: {0}", why), "small")
            line = row(Frame("rule"), words, Frame("rule"), gap=12, margins=(0, 0, 0, 14))
            line.setStretch(0, 1)
            line.setStretch(2, 1)
            self._cut_line = Frame(layout=line)
            self._layout.insertWidget(0, self._cut_line)
        if self._cut_line:
            self._cut_line.setVisible(is_first_seen)

    def refresh(self, message: Message) -> None:
        self.message = message
        self.setAccessibleName(
            tr("Your message") if message.role == "user" else tr("The model's reply")
        )
        session = self._session
        versions = session.conversation.versions(message)
        last = session.conversation.leaf == message.id
        busy = session.can_reply(), session.reply is None
        state = message.state, len(versions), last, busy, self._is_left_out
        if state != self._footer_state:
            self._footer_state = state
            clear(self._actions)
            self._fill_footer(versions, last)
        if message.id in session.open_edits:
            self._begin_editing().allow(session.reply is None)

    def texts(self) -> list[QTextBrowser]:
        """Its pieces of text that can be seen, from the top down."""
        shown = (each for each in self.findChildren(QTextBrowser) if each.isVisibleTo(self))
        return sorted(shown, key=lambda each: each.mapTo(self, QPoint()).y())

    def is_reasoning(self, text: QTextBrowser) -> bool:
        return False

    def unfold_for(self, pattern: re.Pattern[str]) -> None:
        """Show what is folded away, if that is where the pattern matches."""

    def edit(self) -> None:
        self._begin_editing().editor.setFocus()

    def _begin_editing(self) -> EditBox:
        if self._editing:
            return self._editing
        message, session = self.message, self._session
        unchanged = Draft(message.content, message.attachments, message.pictures)
        draft = session.open_edits.setdefault(message.id, unchanged)
        verb = tr("Send") if message.role == "user" else tr("Save")
        box = self._editing = EditBox(draft, verb, session.picture_source(), self._pixels)
        box.changed.connect(lambda: session.open_edits.update({message.id: box.draft()}))
        box.accepted.connect(self._accept_edit)
        box.cancelled.connect(self._end_editing)
        self._layout.addWidget(box)
        self._body.hide()
        self._footer.hide()
        box.show()
        return box

    def _accept_edit(self) -> None:
        if self._editing and self._session.edit(self.message, self._editing.draft()):
            self._end_editing()

    def _end_editing(self) -> None:
        self._session.open_edits.pop(self.message.id, None)
        if self._editing:
            discard(self._editing)
        self._editing = None
        self._body.show()
        self._footer.show()

    def _fill_footer(self, versions: list[Message], last: bool) -> None:
        raise NotImplementedError

    def _add_action(self, name: str, icon: str, action: Action, enabled: bool = True) -> None:
        button = Button(name, action, "icon", icon)
        button.setEnabled(enabled and self._session.reply is None)
        self._actions.addWidget(button)

    def _add_common_actions(self, versions: list[Message]) -> None:
        session = self._session
        if self._is_left_out:
            self._actions.addWidget(Label(tr("Left out"), "badge"))
            self._actions.addSpacing(4)
        if len(versions) > 1:
            place = versions.index(self.message)
            show = [functools.partial(session.show_version, each) for each in versions]
            self._add_action(tr("Previous version"), "caret-left", show[place - 1], place > 0)
            self._actions.addWidget(Label(f"{place + 1} / {len(versions)}", "small"))
            after = (place + 1) % len(versions)
            self._add_action(tr("Next version"), "caret-right", show[after], after > 0)
        self._actions.addWidget(CopyButton(tr("Copy"), lambda: self.message.content))
        self._add_action(tr("Edit"), "pencil-simple", self.edit)
        self._add_action(
            tr("Delete from here"), "trash", lambda: session.delete_message(self.message)
        )


class PlainText(FittedText):
    """Asks for the width of its longest line, so that a bubble hugs a short message."""

    def __init__(self, pixels: int) -> None:
        super().__init__(tr("Text"), theme.font(pixels))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._width = 0

    def show_text(self, text: str) -> None:
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.setBlockFormat(self.spaced_lines())
        cursor.insertText(text)
        lines = text[:_FOLDED_CHARACTERS].split("\n")
        self._width = max(self.fontMetrics().horizontalAdvance(line[:300]) for line in lines) + 4
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(self._width, self.height())


class QuestionView(MessageView):
    def __init__(self, session: Session, message: Message, pixels: int) -> None:
        super().__init__(session, message, pixels)
        self._text = PlainText(pixels)
        self._more = Button(tr("Show all"), self._unfold, "quiet")
        chips = [FileChip(each) for each in message.attachments]
        inside = column(*chips, self._text, self._more, gap=6, margins=(16, 11, 16, 6))
        bubble = Frame("bubble", inside)
        self._body.setLayout(column(*self._picture_rows(), row(48, None, bubble, gap=0), gap=6))
        bubble.setVisible(bool(message.content or chips))
        long = len(message.content) > _FOLDED_CHARACTERS
        self._text.show_text(message.content[:_FOLDED_CHARACTERS] + ("…" if long else ""))
        self._text.setVisible(bool(message.content))
        self._more.setVisible(long)

    def unfold_for(self, pattern: re.Pattern[str]) -> None:
        if not self._more.isHidden() and pattern.search(self.message.content):
            self._unfold()

    def _picture_rows(self) -> list[QLayout]:
        pictures, source = self.message.pictures, self._session.picture_source()
        side = _PICTURE_SIDES[len(pictures) > 1]
        shown = [Thumbnail(each, source, fitted(each, side)) for each in pictures]
        starts = range(0, len(shown), _PICTURES_IN_A_ROW)
        return [row(None, *shown[first : first + _PICTURES_IN_A_ROW], gap=6) for first in starts]

    def _unfold(self) -> None:
        self._more.hide()
        self._text.show_text(self.message.content)

    def _fill_footer(self, versions: list[Message], last: bool) -> None:
        self._actions.addStretch(1)
        if last and self._session.can_reply():
            answer = functools.partial(self._session.answer, self.message)
            self._actions.addWidget(Button(tr("Get a reply"), answer, "quiet", "play"))
        self._add_common_actions(versions)


class ReplyView(MessageView):
    def __init__(self, session: Session, message: Message, pixels: int) -> None:
        super().__init__(session, message, pixels)
        self._fold = Button("", self._toggle_thought, "quiet")
        self._thought_text = MarkdownView(pixels - 1, "muted")
        self._thought = Frame("thought", column(self._thought_text, margins=(14, 4, 0, 0)))
        self._answer = MarkdownView(pixels)
        self._sources = SourceList(session)
        self._answer.cited.connect(self._sources.open)
        self._waiting = Label(kind="muted")
        self._details: Frame | None = None
        self._error = Label(wrap=True)
        self._problem = Frame("problem", column(self._error, margins=12))
        parts = self._fold, self._thought, self._answer, self._sources, self._waiting, self._problem
        self._body.setLayout(column(*parts, gap=12))
        self._thought.hide()

    def refresh(self, message: Message) -> None:
        super().refresh(message)
        self.show_text()
        if message.state == "tools" and not self._editing:  # its cards follow, and have its actions
            has_versions = len(self._session.conversation.versions(message)) > 1
            self._body.setVisible(bool(message.content or message.reasoning.strip()))
            self._footer.setVisible(has_versions or bool(message.content))

    def is_reasoning(self, text: QTextBrowser) -> bool:
        return self._thought.isAncestorOf(text)

    def unfold_for(self, pattern: re.Pattern[str]) -> None:
        message = self.message
        if pattern.search(message.reasoning) and not pattern.search(message.content):
            self._thought.show()
            self.show_text()

    def show_text(self) -> None:
        message = self.message
        growing = message.state == "streaming"
        thought = message.reasoning.strip()
        self._fold.setVisible(bool(thought))
        if thought:
            self._show_thought(thought, thinking=growing and not message.content)
        self._answer.setVisible(bool(message.content))
        self._answer.source_count = self._sources.show_for(message)
        self._answer.show_text(message.content, growing=growing)
        is_calling = self._session.replies.is_calling(self._session.conversation.id)
        self._waiting.setVisible(growing and (is_calling or not (thought or message.content)))
        if not self._waiting.isHidden():
            self._waiting.setText(reworded(self._session.waiting_for()))
        self._problem.setVisible(bool(message.error))
        self._error.setText(message.error)

    def _show_thought(self, thought: str, thinking: bool) -> None:
        seconds = self.message.reasoning_seconds
        time = f"{seconds:.0f} s" if 1 <= seconds < 59 else figures.duration(seconds)
        folded = self._thought.isHidden()
        thought_for = (
            tr("Thought for {0}", time) if seconds else tr("Reasoning")
        )  # an import has no time
        self._fold.present(
            tr("Thinking · {0} s", f"{seconds:.0f}") if thinking else thought_for,
            "caret-right" if folded else "caret-down",
        )
        if not folded:
            self._thought_text.show_text(thought, growing=thinking)

    def _toggle_thought(self) -> None:
        self._thought.setVisible(self._thought.isHidden())
        self.show_text()

    def _fill_footer(self, versions: list[Message], last: bool) -> None:
        message, session = self.message, self._session
        if message.state == "streaming":
            if self._details:  # they are about to change
                self._toggle_details()
            return
        self._add_common_actions(versions)
        again = functools.partial(session.regenerate, message)
        self._add_action(tr("Regenerate"), "arrows-clockwise", again, session.can_reply())
        has_begun = message.content or message.reasoning
        if last and has_begun and message.state in _CAN_GO_ON and session.can_reply():
            go_on = functools.partial(session.go_on, message)
            self._actions.addWidget(Button(tr("Continue"), go_on, "quiet", "play"))
        if message.statistics:
            self._actions.addWidget(Button(tr("Statistics"), self._toggle_details, "icon", "info"))
        summary = ShortLabel(facts.summary(message), "small")
        summary.setToolTip(tooltip(summary.text()))
        self._actions.addSpacing(8)
        self._actions.addWidget(summary, 1)

    def _toggle_details(self) -> None:
        if self._details:
            discard(self._details)
            self._details = None
        elif self.message.statistics:
            table = QFormLayout(horizontalSpacing=20, verticalSpacing=6)
            table.setContentsMargins(14, 12, 14, 12)
            for name, value in facts.details(self.message, self.message.statistics).items():
                table.addRow(Label(name, "caption"), ShortLabel(value, "small"))
            self._details = Frame("code", table)
            self._layout.addWidget(self._details)
