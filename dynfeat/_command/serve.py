"""`dynfeat serve`."""

from __future__ import annotations

import contextlib
from typing import Any

import click

import dynfeat
from dynfeat._command import options


@click.command()
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="A file or a name; repeat it for several. The first is the default. By default, en.",
)
@click.option("--host", default="127.0.0.1", help="By default, only this machine is served.")
@click.option("--port", type=click.IntRange(0, 65535), default=8001, help="By default, 8001.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Also answer to this name, as a proxy's."
)
@click.option("--cors", is_flag=True, help="Let web pages from any origin call the server.")
@click.option(
    "--max-bytes", type=click.IntRange(1), metavar="N", help="Of a request. By default, 4 MiB."
)
@options.of_pipeline("rules")
@options.encoding
def serve(max_bytes: int | None, **given: Any) -> None:
    """Answer HTTP requests: JSON, UDPipe's REST protocol, and a page to try it on."""
    if max_bytes:
        given["max_bytes"] = max_bytes
    # Being told to stop is how a server ends.
    with contextlib.suppress(KeyboardInterrupt, SystemExit):
        dynfeat.serve(**given)
