"""Worker processes that do not outlive their parent."""

import os
import threading
import time


def end_with(parent: int) -> None:
    """Have this worker end when its parent does. A parent that a signal ends has no chance to stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Only there is an orphan given another parent.
        threading.Thread(target=watch, daemon=True).start()
