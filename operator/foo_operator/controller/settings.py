"""Follows the settings Secret, and reports what is wrong with it."""

import logging

from foo_operator import metrics
from foo_operator.controller.events import Events
from foo_operator.domain.objects import Config, Object
from foo_operator.domain.settings import KEYS, Settings, parse_settings

log = logging.getLogger(__name__)


class SettingsSource:
    def __init__(self, events: Events) -> None:
        self.current = Settings()
        self._events = events
        self._errors: dict[str, str] = {}
        self._export_errors()

    def update(self, secret: Object | None) -> None:
        data = (secret.values or {}).get("data", {}) if isinstance(secret, Config) else {}
        settings, errors = parse_settings(data, self.current)
        if settings != self.current:
            self.current = settings
            log.info("Settings changed")
            logging.getLogger("foo_operator").setLevel(settings.log_level.upper())
        for key, error in errors.items():
            if secret and key not in self._errors:
                log.error("Settings Secret %s/%s: %s", secret.namespace, secret.name, error)
                self._events.emit(secret, "InvalidSetting", error, warning=True)
        self._errors = errors
        self._export_errors()

    def _export_errors(self) -> None:
        metrics.SETTINGS_ERRORS.clear()
        for key in (*KEYS, *self._errors):
            metrics.SETTINGS_ERRORS.labels(key).set(key in self._errors)
