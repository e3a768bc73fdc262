"""The commands on what the data folder holds: runs, codebooks, backups and the password."""

import json
import os
import sys
from pathlib import Path

import click

from pith.cli import terminal
from pith.engine.errors import InputError, one_line


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def runs(as_json: bool) -> None:
    """List the runs, newest first."""
    from pith.workspace.coding import codebooks
    from pith.workspace.coding import runs as stored

    listed = [
        {
            "id": run.id,
            "created": f"{run.created:%Y-%m-%d %H:%M}",
            "model": run.info.model,
            "topics": codebooks.topic_count(run),
            "file": one_line(run.source, 60),
        }
        for run in stored.listed()
    ]
    if as_json:
        click.echo(json.dumps(listed, indent=2))
    elif not listed:
        click.echo("No runs yet. Make one with `pith fit FILE`, or in the app.")
    else:
        heading: dict[str, object] = {name: name for name in listed[0]}
        for row in (heading, *listed):
            click.echo("{id:>4}  {created:<16}  {model:<9}  {topics:>6}  {file}".format(**row))


@click.command()
@click.argument("name", required=False)
def models(name: str | None) -> None:
    """List the models, or the settings of one.

    Example: pith models nstcsg
    """
    from pith.engine.models.registry import DEFAULT_MODEL, MODELS, find_model

    if name is None:
        for spec in MODELS.values():
            default = " (default)" if spec.name == DEFAULT_MODEL else ""
            click.echo(f"{spec.name:<10} {spec.when}{default}")
        return
    for setting in find_model(name).settings:
        click.echo(f"{setting.name}={setting.default}\n    {setting.label}. {setting.help}")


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
    from pith.workspace.coding import codebooks

    codebooks.save_file(codebooks.current(terminal.run_id(run)), file)
    click.echo(file)


@codebook.command("import")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def import_(file: Path) -> None:
    """Add a saved codebook as a new run, for `pith apply`.

    Example: pith codebook import marketing.pith
    """
    from pith.workspace.coding import codebooks

    run_id = codebooks.from_file(file.read_bytes())
    click.echo(f"Run {run_id}. Code a file with it: pith apply {run_id} FILE --out DIR")


@codebook.command()
@click.argument("run")
def history(run: str) -> None:
    """List a run's edits, oldest first.

    Example: pith codebook history 3
    """
    from pith.workspace.coding import codebooks

    for step in codebooks.history(terminal.run_id(run)):
        mark = " (undone)" if step.undone else ""
        click.echo(f"{step.made:%Y-%m-%d %H:%M}  {one_line(step.summary, 200)}{mark}")


@click.command()
@click.argument("to", type=click.Path(path_type=Path), default=".")
def backup(to: Path) -> None:
    """Copy the database to a file or into a folder.

    The app may be running. Example: pith backup /mnt/backups
    """
    from pith.server import backups

    click.echo(backups.back_up(to))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def restore(file: Path) -> None:
    """Go back to a backup.

    The app may be running. What Pith holds now is kept as a copy in the data folder.

    Example: pith restore /mnt/backups/pith-20260131-020000.db
    """
    from pith.server import backups

    kept = backups.restore(file)
    click.echo(f"Restored {file}." + (f" What was there before is in {kept}." if kept else ""))


@click.command()
def doctor() -> None:
    """Check the device, encoders, data folder and database.

    Exits with status 1 if something is wrong.
    """
    from pith.server.doctor import examine

    faults, last = 0, ""
    for finding in examine():
        heading, last = "" if finding.subject == last else finding.subject, finding.subject
        click.echo(f"{heading:<12} {'FAULT: ' if finding.is_fault else ''}{finding.text}")
        faults += finding.is_fault
    sys.exit(1 if faults else 0)


@click.command()
@click.option("--remove", is_flag=True, help="Go back to the owner's link, on this machine.")
def password(remove: bool) -> None:
    """Set the password that lets a team use the app.

    It is asked for, or read from standard input. A new one signs everyone out.
    """
    from pith.server import password as stored

    if os.environ.get(stored.VARIABLE):
        raise InputError(f"{stored.VARIABLE} is set, and would overrule this. Unset it first.")
    if remove:
        stored.remove()
        click.echo("The password is removed. `pith serve` prints the link that lets you in.")
        return
    if sys.stdin.isatty():
        stored.change(click.prompt("New password", hide_input=True, confirmation_prompt=True))
    else:
        stored.change(sys.stdin.readline().rstrip("\r\n"))
    click.echo("The password is set. To share Pith: pith serve --host 0.0.0.0")
