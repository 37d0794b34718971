"""Settings for a process that is reportgen's own: the command, or a worker. The Python API leaves them alone."""

import atexit
import gc
import os


def tune_process() -> None:
    # Matrices here are small, so extra BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports, charts and PDF layout make many objects that stay alive, so frequent collections find nothing.
    gc.set_threshold(100_000, 5, 5)
    atexit.register(gc.freeze)
