"""Keeping a run on this machine, even where the user imported ultralytics first, with telemetry on."""

from collections.abc import Callable

_REPORTING_MODULES = ("ultralytics.utils.events", "ultralytics.utils.callbacks")


class Private:
    """Mixin that runs the user's callbacks, and none of ultralytics' analytics or cloud loggers."""

    callbacks: dict[str, list[Callable[..., object]]]

    def run_callbacks(self, event: str) -> None:
        for callback in self.callbacks.get(event, []):
            module = getattr(callback, "__module__", None) or ""
            if not module.startswith(_REPORTING_MODULES) or module.endswith(".tensorboard"):
                callback(self)
