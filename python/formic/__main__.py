"""The `formic` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command on this process's arguments, and gives its exit status."""
    # Undo what the interpreter has set up, so that signals act as they do on any other program.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return _native.main(["formic", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
