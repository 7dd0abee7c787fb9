"""The `streamnb` program: finds the commands, runs one, and turns failures into messages."""

import ast
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from streamnb.cli import commands
from streamnb.errors import StreamnbError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. It always ends in SystemExit."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names come from data, and the terminal's encoding may lack their letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _build(chosen=arguments[0] if arguments else None)(arguments, prog_name="streamnb")
    except (StreamnbError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        print(f"streamnb: {printable(message)}", file=sys.stderr)
        raise SystemExit(1) from None


def printable(text: str) -> str:
    """Text whose control characters, but for line ends, cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def _build(chosen: str | None) -> typer.Typer:
    # Typer's own tracebacks can show local variables, which may hold secrets.
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_program)
    sources = {path.stem: path for path in Path(commands.__file__).parent.glob("[!_]*.py")}
    if chosen in sources:
        module = import_module(f"{commands.__name__}.{chosen}")
        app.command(chosen, help=module.main.__doc__ or module.__doc__)(module.main)
    else:
        # Reading the summaries from source keeps `--help` clear of every command's imports.
        for name, source in sorted(sources.items()):
            docstring = ast.get_docstring(ast.parse(source.read_bytes())) or ""
            app.command(name, short_help=docstring.partition("\n")[0])(lambda: None)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"streamnb {version('streamnb')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Online Naive Bayes for event pipelines."""
