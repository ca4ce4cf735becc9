"""The `dynfeat` command. Each subcommand imports what it needs when it runs."""

from __future__ import annotations

import errno
import io
import os
import signal
import sys
import warnings
from typing import NoReturn

import click

from dynfeat import __version__
from dynfeat._base.errors import Error
from dynfeat._command import annotate, inspect, learn, models, search, serve, teacher


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="dynfeat")
def commands() -> None:
    """Tags, parses and finds entities, reading no more features than it needs."""


for _command in (
    annotate.annotate,
    *search.COMMANDS,
    serve.serve,
    *models.COMMANDS,
    *learn.COMMANDS,
    teacher.teacher,
    *inspect.COMMANDS,
):
    commands.add_command(_command)


def _stop(message: str, status: int = 1) -> NoReturn:
    print("dynfeat: error: " + " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)


def _warn(message: Warning | str, *_: object, **__: object) -> None:
    print("dynfeat: warning: " + " ".join(str(message).splitlines()), file=sys.stderr)


def main() -> None:
    # The shell closed them. Reopened so, writing to the first is an error, and the second is mute.
    if sys.stdout is None:
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    # A terminal or a pipe may not take UTF-8, as on Windows.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = _warn
    # As an exception, so that unfinished files are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with commands.make_context("dynfeat", sys.argv[1:] or ["--help"]) as context:
            commands.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.ClickException as error:
        _stop(error.format_message(), 2)
    except Error as error:
        _stop(str(error))
    except MemoryError:
        _stop("out of memory")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python would try to flush standard output again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows says that writing to a closed pipe is an invalid argument.
        if error.filename or error.errno not in (errno.EPIPE, errno.EINVAL):
            _stop(f"{error.filename or '<stdout>'}: {error.strerror or error}")
