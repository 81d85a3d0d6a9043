"""The parent's side of a probe."""

from collections.abc import Callable, Mapping

from engine_ext.children import ChildError, Message, converse

PATIENCE_SECONDS = 30.0  # a cold disk and a virus scanner can make a sound driver this slow

# (API, device type, environment) to what the probe found, with "death" if it did not finish.
Ask = Callable[[str, str, Mapping[str, str]], Message]


def asker(tick: Callable[[], None]) -> Ask:
    def ask(api: str, device_type: str, environment: Mapping[str, str]) -> Message:
        facts: Message = {}
        try:
            for message in converse(
                "engine_ext.devices.probe",
                {"api": api, "type": device_type},
                timeout=PATIENCE_SECONDS,
                environment=environment,
                tick=tick,
            ):
                facts |= message
        except ChildError as error:
            facts["death"] = str(error)
        return facts

    return ask
