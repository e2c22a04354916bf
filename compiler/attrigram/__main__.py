import atexit
import gc
import sys

from attrigram.cli.interrupts import stopping_quietly


def main() -> None:
    if sys.argv[1:2] == ["compile"]:
        # It makes next to no garbage, and looking for some, also at the exit, would be a fifth of a short run.
        gc.disable()
        atexit.register(gc.freeze)
    with stopping_quietly():  # already while the commands are imported
        from attrigram.cli import app

        app.main()


if __name__ == "__main__":
    main()
