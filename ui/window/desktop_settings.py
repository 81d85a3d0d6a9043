"""The Settings page's card for the tray, the start at login, notifications and updates."""

from collections.abc import Callable

from PySide6.QtWidgets import QSystemTrayIcon

from app import autostart
from app.settings import SettingsFile
from app.updates import own_version, releases_url
from ui.window.notices import Notices
from ui.window.options import setting_row, settings_card
from ui.window.switch import Switch
from ui.window.translation import tr
from ui.window.updates import Updates
from ui.window.widgets import Button, Choice, Frame, Label

_NO_RELEASES = tr("This copy cannot check for updates: look for them where you got it.")
_STAYS = {"while serving": tr("While the API is on"), "always": tr("Always"), "never": tr("Never")}


def desktop_card(
    settings: SettingsFile,
    change_setting: Callable[[str, object], None],
    updates: Updates,
    notices: Notices,
) -> Frame:
    values = settings.values

    def switched(name: str, about: str, on: bool, change: Callable[[bool], object]) -> Frame:
        switch = Switch(name)
        switch.setChecked(on)
        switch.clicked.connect(lambda on: switch.setChecked(on != (change(on) is False)))
        return setting_row(name, Label(about, "small", wrap=True), switch)

    def check_daily(on: bool) -> None:
        change_setting("daily_update_check", on)
        updates.check_if_due()

    stay = Choice(tr("Stay in the tray"), _STAYS)
    stay.setFixedWidth(190)
    stay.choose(values.stay_in_tray)
    stay.currentIndexChanged.connect(lambda: change_setting("stay_in_tray", stay.currentData()))
    tray = tr("Closing the window then leaves Arclight running.")
    if not QSystemTrayIcon.isSystemTrayAvailable():
        tray = tr("This desktop has no tray, so closing the window ends Arclight.")
    own = tr("This is Arclight {0}.", own_version())
    status = Label(f"{own} {updates.status}", "small", wrap=True)
    updates.changed.connect(lambda: status.setText(f"{own} {updates.status}"))
    update_rows = (
        [
            setting_row(tr("Updates"), status, Button(tr("Check for updates"), updates.check)),
            switched(
                tr("Check once a day"),
                tr("It reads the list of releases, and sends nothing about you."),
                values.daily_update_check,
                check_daily,
            ),
        ]
        if releases_url()
        else [setting_row(tr("Updates"), Label(f"{own} {_NO_RELEASES}", "small", wrap=True))]
    )
    return settings_card(
        setting_row(tr("Stay in the tray"), Label(tray, "small", wrap=True), stay),
        switched(
            tr("Start at login"),
            tr("In the tray, without the window."),
            autostart.is_on(),
            notices.reported(autostart.switch),
        ),
        switched(
            tr("Notifications"),
            tr("When a long reply or a download ends while you are elsewhere."),
            values.notifications,
            lambda on: change_setting("notifications", on),
        ),
        *update_rows,
    )
