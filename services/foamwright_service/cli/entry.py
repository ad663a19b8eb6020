"""Finds the commands, runs one, and turns what it raises into a message and an exit status.

0    it worked; an infeasible design is an answer
1    a fault, or no server
2    the input is wrong
130  Ctrl-C
"""

import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, NoReturn

from foamwright.errors import FileError, FoamwrightError, RequestError, require_extra
from foamwright_service.cli import commands
from foamwright_service.errors import Fault, ProblemError

if TYPE_CHECKING:
    import typer

_FIRST = [
    "setup",
    "problems",
    "evaluate",
    "export",
    "artefacts",
    "picture",
    "optimise",
    "searches",
    "study",
    "serve",
]


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal without ζ must not end a run.
        sys.stdout.reconfigure(errors="replace")
    try:
        require_extra("server", "The foamwright command", "typer", "rich")
        application(arguments[0] if arguments else None)(list(arguments), prog_name="foamwright")
    except (RequestError, FileError, ProblemError) as error:
        _fail(error, 2)
    except (FoamwrightError, Fault, OSError) as error:
        _fail(error, 1)
    except KeyboardInterrupt:
        sys.exit(130)


def application(wanted: str | None = None) -> "typer.Typer":
    """With only the `wanted` command if there is one, since each takes time to set up."""
    import typer

    def show_version(asked: bool) -> None:
        if asked:
            from importlib.metadata import version

            print(f"foamwright {version('foamwright')}")
            raise typer.Exit

    def foamwright(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, help="Show the version.")
        ] = False,
    ) -> None:
        """An OpenFOAM simulation as a black box. Try: foamwright evaluate pitzdaily"""

    app = typer.Typer(
        callback=foamwright,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    found = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    names = [name for name in dict.fromkeys(_FIRST + found) if name in found]
    for name in [wanted] if wanted in names else names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def _fail(error: Exception, status: int) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(status)
