"""The command line. Each command is a thin call into code that is imported only when it runs."""

import io
import sys

import click

from pith import __version__
from pith.cli.assisting import assist
from pith.cli.coding import apply, fit
from pith.cli.findings import findings
from pith.cli.inspecting import inspect
from pith.cli.keeping import backup, codebook, doctor, models, password, restore, runs
from pith.cli.results import drivers, export, table
from pith.cli.reviewing import accuracy, review
from pith.engine.errors import InputError, plain_words


class _Pith(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`pith` and `pith --port 9000` mean `pith serve`."""
        group_flags = ("--help", "-h", "--version")
        if not args or (args[0].startswith("-") and args[0] not in group_flags):
            args = ["serve", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_Pith, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pith")
def cli() -> None:
    """Find the topics in open answers. Without a command, opens the app."""


@cli.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Default: 8501, or the next free one.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs `pith password` or OIDC.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(port: int | None, host: str, no_browser: bool) -> None:
    """Open the app, and print the link that lets you in.

    Example: pith serve --port 9000
    """
    from pith.server import startup

    startup.serve(host, port, browser=not no_browser)


for _command in (inspect, fit, apply, review, accuracy, table, drivers, export, runs, models):
    cli.add_command(_command)
for _command in (findings, assist, codebook, backup, restore, doctor, password):
    cli.add_command(_command)


def main() -> None:
    """A fault in the input exits with status 2 and a line or two, without a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows console may lack a text's script
            stream.reconfigure(errors="replace")
    try:
        cli.main(prog_name="pith", standalone_mode=False)
    except click.ClickException as error:
        _exit(error.format_message(), 2)
    except click.Abort:
        _exit("Stopped.", 130)
    except (InputError, OSError, MemoryError) as error:
        _exit(plain_words(error), 2)


def _exit(message: str, status: int) -> None:
    click.echo(f"pith: {message}", err=True)
    sys.exit(status)
