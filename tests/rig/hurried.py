"""`scalegate` with the watches' times cut to a fifth, so that a test need not wait 45 s for staleness.

With UNHURRIED=1 they are left as they are.
"""

import os
import runpy

from scalegate.cluster import api, mirror, watch

UNHURRIED = bool(os.environ.get("UNHURRIED"))
STALE_SECONDS = 45 if UNHURRIED else 9

if __name__ == "__main__":
    if not UNHURRIED:
        watch.WATCH_SECONDS //= 5
        mirror.RELIST_SECONDS /= 5
        mirror.STALE_SECONDS /= 5
        api.LATE_SECONDS = 2
    runpy.run_module("scalegate", run_name="__main__")
