"""The command line. A command imports the library inside its function, so that `--help` is instant."""

import gc
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, Parameter

import fewlabels
from fewlabels.cli.compare import compare
from fewlabels.cli.consensus import consensus
from fewlabels.cli.demo import demo
from fewlabels.cli.evaluate import evaluate
from fewlabels.cli.exchange import export, import_
from fewlabels.cli.features import features
from fewlabels.cli.meta_train import meta_train
from fewlabels.cli.predict import predict
from fewlabels.cli.projects import invite, new, update
from fewlabels.cli.serve import serve
from fewlabels.cli.suggest import suggest
from fewlabels.cli.train import train

COMMANDS: tuple[Callable[..., None], ...] = (
    demo,
    suggest,
    train,
    predict,
    evaluate,
    consensus,
    compare,
    features,
    new,
    serve,
    invite,
    update,
    import_,
    export,
    meta_train,
)


def run() -> None:
    """The program. Imports make 250,000 lasting objects, and collecting among them would take a quarter of its time."""
    gc.set_threshold(5000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    from fewlabels.cli.terminal import progress_bar, tell
    from fewlabels.core.progress import showing

    try:
        with showing(progress_bar):
            make_app()(arguments)
    except (Exception, KeyboardInterrupt) as error:
        if _interrupted(error):
            tell("Stopped.", file=sys.stderr)
            return 130
        if (message := _message(error)) is None:
            raise
        tell(f"Error: {message}", file=sys.stderr)
        return 1
    return 0


def make_app() -> App:
    """The parser of every command, from which the manual's page of commands is made too."""
    app = App(
        name="fewlabels",
        help="A trustworthy classifier from the least expert time. Start with: fewlabels demo",
        version=fewlabels.__version__,
        help_format="markdown",  # which joins the lines of a docstring
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, command in enumerate(COMMANDS):
        app.command(command, sort_key=place)
    return app


def _interrupted(error: BaseException | None) -> bool:
    """Ctrl-C inside compiled code comes out as the cause of another error."""
    while not (error is None or isinstance(error, KeyboardInterrupt)):
        error = error.__cause__
    return error is not None


def _message(error: BaseException) -> str | None:
    """What to tell the user, unless the fault is the program's own."""
    from fewlabels.core.errors import InputError

    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or give fewer items at a time."
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{where}. Check the path, your rights to it, and that the disk has room."
    return str(error) if isinstance(error, InputError) else None
