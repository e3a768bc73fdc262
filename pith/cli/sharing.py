"""`pith codebook`."""

from pathlib import Path

import click

from pith.cli import options


@click.group()
def codebook() -> None:
    """Save a codebook with its model as one file, or import one."""


@codebook.command()
@click.argument("run")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def save(run: str, file: Path) -> None:
    """Write a run's model and edits, without its rows.

    Example: pith codebook save 3 marketing.pith
    """
    from pith.services import codebooks, sharing

    sharing.save_as(codebooks.current(options.run_id(run)), file)
    click.echo(file)


@codebook.command("import")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def import_(file: Path) -> None:
    """Add a saved codebook as a new run, for `pith apply`.

    Example: pith codebook import marketing.pith
    """
    from pith.services import sharing

    run_id = sharing.load(file.read_bytes())
    click.echo(f"Run {run_id}. Code a file with it: pith apply {run_id} FILE --out DIR")


@codebook.command()
@click.argument("run")
def history(run: str) -> None:
    """List a run's edits, oldest first.

    Example: pith codebook history 3
    """
    from pith.cli.terminal import one_line
    from pith.services import codebooks

    for step in codebooks.history(options.run_id(run)):
        mark = " (undone)" if step.undone else ""
        click.echo(f"{step.made:%Y-%m-%d %H:%M}  {one_line(step.summary, 200)}{mark}")
