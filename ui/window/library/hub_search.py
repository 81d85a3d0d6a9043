"""Any other model: a search of the hub, and the quants of one repository."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtWidgets import QLineEdit, QWidget

from app.library import ModelEntry
from app.library.address import Address, parse_address
from app.library.errors import AccessError
from engine_ext import ModelFileError
from ui.window import figures
from ui.window.background import Task
from ui.window.library.parts import Fit, GetButton, download_if_sensible, model_row, remark_card
from ui.window.library.plan_view import show_plan
from ui.window.library.token_dialog import ask_for_token
from ui.window.models import Models
from ui.window.options import settings_card
from ui.window.translation import grouped, tr
from ui.window.widgets import Action, Button, Frame, Label, ShortLabel, clear, column, row

if TYPE_CHECKING:
    from app.library.browsing import Offer, Repository
    from app.library.hub import SearchResult
    from engine_ext import Placement

T = TypeVar("T")

_INTRODUCTION = tr(
    "Search for any model in GGUF format, or paste a repository's name or link. Arclight reads a "
    "model's header first, so you learn whether it runs here before you download it."
)


class HubSearch(Frame):
    """It asks the hub on Enter or a click, and never while the user types."""

    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self.field = QLineEdit(placeholderText=tr("A few words, owner/name, or a link"))
        self.field.setAccessibleName(tr("Search the hub"))
        self.field.returnPressed.connect(self._submit)
        self._content = column()
        self._results: list[SearchResult] = []
        self._task: Task[Any] | None = None
        search = Button(tr("Search"), self._submit, "primary", "magnifying-glass")
        self.setLayout(column(row(self.field, search), self._content, None, gap=14))
        self._show(remark_card(_INTRODUCTION))

    def _submit(self) -> None:
        def search() -> list[SearchResult]:
            from app.library import browsing

            return browsing.search(text)

        text, self._results = self.field.text().strip(), []
        if address := parse_address(text):
            self._open(address)
        elif "://" in text:
            self._show(remark_card(tr("That link does not lead to a model on Hugging Face.")))
        elif text:
            self._ask(tr("Searching…"), search, self._show_results)

    def _open(self, address: Address) -> None:
        def look_up() -> Repository:
            from app.library import browsing

            return browsing.look_up(address)

        self._ask(tr("Looking at {0}…", address.repository), look_up, self._show_repository)

    def _ask(self, doing: str, work: Callable[[], T], show: Callable[[T], None]) -> None:
        again = partial(self._ask, doing, work, show)

        def attempt() -> T | AccessError:
            try:
                return work()
            except AccessError as error:
                return error

        def done(answer: T | AccessError) -> None:
            self._task = None
            if isinstance(answer, AccessError):
                failed(str(answer), Button(tr("Give a token"), lambda: ask_for_token(self, again)))
            else:
                show(answer)

        def failed(message: str, *remedies: Button) -> None:
            self._task = None
            self._show(remark_card(message, *remedies, Button(tr("Try again"), again)))

        self._show(remark_card(doing))
        self._task = Task(self, attempt, done, failed)

    def _show(self, content: QWidget) -> None:
        if self._task:
            self._task.abandon()
            self._task = None
        clear(self._content)
        self._content.addWidget(content)

    def _show_results(self, results: list[SearchResult]) -> None:
        self._results = results
        if results:
            self._show(settings_card(*map(self._result_row, results)))
        else:
            self._show(remark_card(tr("Nothing in GGUF format has those words: try fewer.")))

    def _result_row(self, result: SearchResult) -> Frame:
        owner, _, name = result.repository.partition("/")
        facts = tr(
            "{0} · {1} downloads last month · {2} likes",
            owner,
            grouped(f"{result.downloads:,}"),
            grouped(f"{result.likes:,}"),
        )
        words = column(ShortLabel(name, "strong"), ShortLabel(facts, "small"), gap=3)
        return model_row(
            words, Button(tr("See files"), partial(self._open, Address(result.repository)))
        )

    def _show_repository(self, repository: Repository) -> None:
        head = row(ShortLabel(repository.name, "heading"), None, margins=(0, 14, 0, 14))
        if self._results:
            back = partial(self._show_results, self._results)
            head.insertWidget(0, Button(tr("Back to the results"), back, "icon", "arrow-left"))
        licence = (
            tr("Licence: {0}", repository.licence)
            if repository.licence
            else tr("No licence stated")
        )
        head.addWidget(ShortLabel(licence, "small"))
        quants = [each.selection.quant for each in repository.offers]
        rows = {
            each.address: _OfferRow(self._models, each, quants.count(each.selection.quant) > 1)
            for each in repository.offers
        }
        self._show(settings_card(Frame(layout=head), *rows.values()))
        rows[repository.likeliest.address].check()


class _OfferRow(Frame):
    """A header is some megabytes, so only the likeliest quant's is read unasked."""

    def __init__(self, models: Models, offer: Offer, by_name: bool) -> None:
        super().__init__()
        self._models, self._offer = models, offer
        self._plan: Placement | None = None
        self._checking = False
        self._then: Action | None = None
        chosen = offer.selection
        facts = [figures.size(chosen.bytes)] if chosen.bytes else []
        facts += [tr("converted on this PC")] * chosen.converts
        facts += [tr("with {0}", role) for role in chosen.companions]
        self._problem = Label(kind="error", wrap=True)
        self._fit = Fit()
        self._check = Button(tr("Will it fit?"), self.check, "quiet")
        self._explain = Button(tr("Memory plan"), self._show_plan, "icon", "info")
        self._token = Button(tr("Give a token"), lambda: ask_for_token(self, self.check))
        self._get = GetButton(models, offer.address, self._matches, self._press)
        title = ShortLabel(chosen.name if by_name else chosen.quant, "strong")
        words = column(title, ShortLabel(" · ".join(facts), "small"), self._problem, gap=3)
        controls = self._fit, self._check, self._explain, self._token, self._get
        self.setLayout(column(model_row(words, *controls)))
        for later in (self._problem, self._fit, self._explain, self._token):
            later.hide()

    def check(self) -> None:
        address, question = self._offer.address, self._models.forecasts.question()

        def work() -> Placement | ModelFileError | AccessError:
            from app.library import browsing, fit

            try:
                seen = browsing.inspect(address)
            except (ModelFileError, AccessError) as error:
                return error
            machine = question.machine(question.options)
            return fit.plan_headers(seen.model, seen.draft, question.options, machine)

        if not self._checking:
            self._checking = True
            self._check.hide()
            self._fit.show_words(tr("Checking…"))
            self._fit.show()
            Task(self, work, self._checked, self._checked)

    def _checked(self, outcome: Placement | Exception | str) -> None:
        then, self._then, self._checking = self._then, None, False
        unusable, failed = isinstance(outcome, ModelFileError), isinstance(outcome, Exception | str)
        self._problem.setText(str(outcome) if failed else "")
        self._problem.setVisible(failed)
        self._token.setVisible(isinstance(outcome, AccessError))
        self._check.setVisible(isinstance(outcome, str))
        self._fit.setVisible(unusable or not failed)
        self._get.setEnabled(not unusable)
        if isinstance(outcome, Exception | str):
            self._fit.show_plan(str(outcome))
            return
        self._plan = outcome
        self._fit.show_plan(outcome)
        self._explain.show()
        if then:
            then()

    def _press(self) -> None:
        offer, arrivals = self._offer, self._models.arrivals
        if self._plan is None:
            self._then = self._press
            self.check()
        else:
            chosen = offer.selection
            download = partial(arrivals.download, offer.address, chosen.name, chosen.bytes)
            download_if_sensible(self, self._plan, download)

    def _matches(self, entry: ModelEntry) -> bool:
        return entry.is_from(self._offer.address)

    def _show_plan(self) -> None:
        if self._plan:
            show_plan(self, self._offer.selection.name, self._plan)
