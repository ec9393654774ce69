"""`scalegate` with the watches' times cut to a fifth, so that a test need not wait 45 s for staleness."""

import runpy

from scalegate.cluster import api, mirror, watch

STALE_SECONDS = mirror.STALE_SECONDS / 5

if __name__ == "__main__":
    watch.WATCH_SECONDS //= 5
    mirror.RELIST_SECONDS /= 5
    mirror.STALE_SECONDS /= 5
    api.LATE_SECONDS = 2
    runpy.run_module("scalegate", run_name="__main__")
