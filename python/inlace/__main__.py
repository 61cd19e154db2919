"""The inlace command, which is a program beside this file."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these two, and a program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("inlace"), ["inlace", *sys.argv[1:]])


if __name__ == "__main__":
    main()
