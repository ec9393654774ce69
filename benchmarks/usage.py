"""What a process has used. It reads Linux's /proc."""

import os
import re
from pathlib import Path


def resident(process, field="VmHWM"):
    """Bytes: at the peak, or now with VmRSS."""
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) << 10


def cpu_seconds(process):
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
