"""`pith backup`, `pith restore`, `pith doctor` and `pith password`."""

import os
import sys
from pathlib import Path

import click

from pith.engine.errors import InputError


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
@click.option("--remove", is_flag=True, help="Go back to no password, and this machine only.")
def password(remove: bool) -> None:
    """Set the password that lets a team use the app.

    It is asked for, or read from standard input. A new one signs everyone out.
    """
    from pith.server import password as stored

    if os.environ.get(stored.VARIABLE):
        raise InputError(f"{stored.VARIABLE} is set, and would overrule this. Unset it first.")
    if remove:
        stored.remove()
        click.echo("The password is removed.")
        return
    if sys.stdin.isatty():
        stored.change(click.prompt("New password", hide_input=True, confirmation_prompt=True))
    else:
        stored.change(sys.stdin.readline().rstrip("\r\n"))
    click.echo("The password is set. To share Pith: pith serve --host 0.0.0.0")
