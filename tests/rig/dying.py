"""`python -m tests.rig.dying STEP ARGUMENT...` is scalegate, until SIGKILL ends it just after a write.

STEP is a mark's step, `eviction`, `unmark`, or `never`.
"""

import json
import os
import signal
import sys

from scalegate.__main__ import run
from scalegate.cluster.api import Api
from scalegate.cluster.drain import marker

marker.RENEW_SECONDS, marker.SILENT_SECONDS = 0.2, 1.0
last_step, request = sys.argv.pop(1), Api.request


async def request_and_die(self, method, path, body=None, **options):
    answer = await request(self, method, path, body, **options)
    step = path.rpartition("/")[2]
    if method == "PATCH":
        mark = body["metadata"]["annotations"]["scalegate.io/drain"]
        step = json.loads(mark)["step"] if mark else "unmark"
    if step == last_step:
        os.kill(os.getpid(), signal.SIGKILL)
    return answer


Api.request = request_and_die
run()
