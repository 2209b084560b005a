"""Progress and warnings."""

import logging
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

Item = TypeVar("Item")

log = logging.getLogger("sightword")
log.addHandler(logging.NullHandler())


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters and stray bytes are spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


@dataclass(frozen=True)
class Reporter:
    """Logs to the `sightword` logger and, when `visible`, also writes to stderr."""

    visible: bool = False

    def note(self, message: str, level: int = logging.INFO) -> None:
        """Tell the user something."""
        log.log(level, message)
        if self.visible:
            self.bar_class().write(printable(message), file=sys.stderr)

    def warn(self, message: str) -> None:
        """Tell the user about something that went wrong."""
        self.note(message, logging.WARNING)

    def bar_class(self) -> "type[tqdm[Any]]":
        """Progress bars with a rate and the time left. They are redrawn rarely when stderr is a file."""
        from tqdm.std import TqdmDefaultWriteLock, tqdm  # type: ignore[attr-defined]

        visible = self.visible

        class Bar(tqdm):  # type: ignore[type-arg]
            monitor_interval = 0  # no helper thread
            _lock = TqdmDefaultWriteLock.th_lock  # the whole lock would fix multiprocessing's start method

            def __init__(self, *arguments: Any, **options: Any) -> None:
                options.pop("name", None)  # the hub's client passes this
                options["disable"] = not visible or options.get("total") == 0
                options["mininterval"] = 0.2 if visible and sys.stderr.isatty() else 10
                options["smoothing"] = 0.05
                super().__init__(*arguments, **options)

        return Bar

    def track(self, items: Iterable[Item], label: str, total: int, unit: str) -> Iterator[Item]:
        """The items, with a progress bar if they take more than a moment."""
        return iter(self.bar_class()(items, desc=label, total=total, unit=f" {unit}", delay=0.5))
