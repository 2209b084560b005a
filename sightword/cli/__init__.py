"""The command line: a thin caller of the Python interface."""

import errno
import io
import os
import sys
import warnings
from contextlib import suppress

import typer

from sightword.cli import accuracy, demo, evaluating, searching, serving, tagging, upkeep, words
from sightword_engine.errors import SightwordError
from sightword_engine.system.reporting import printable

app = typer.Typer(
    help="Search pictures and text with words, pictures or both. Start with: sightword demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(upkeep.index)
app.command(cls=searching.SearchCommand)(searching.search)
app.command()(searching.run)
app.command("eval")(evaluating.evaluate)
for command in (
    searching.duplicates,
    tagging.tag,
    evaluating.tune,
    accuracy.accuracy,
    words.annotate,
    words.dictionary,
    words.senses,
    upkeep.status,
    upkeep.remove,
    upkeep.move,
    upkeep.learn,
    upkeep.check,
    upkeep.backup,
    upkeep.prepare,
    serving.serve,
    demo.demo,
):
    app.command()(command)


def run() -> int:
    """Run a command, and return its exit status. An expected failure is one line on stderr, and status 1."""
    warnings.filterwarnings("ignore", module="PIL")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # a closed one is None
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file name that is not UTF-8 goes out as it came
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        return _status()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else exiting would try to flush it again
        print(f"Error: Cannot write the output: {error.strerror}. Free some space.", file=sys.stderr)
        return 1


def _status() -> int:
    status = 0
    try:
        app(prog_name="sightword")
    except SightwordError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        status = 1
    except SystemExit as stop:
        status = int(stop.code or 0)
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    return status
