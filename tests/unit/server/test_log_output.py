"""The log when nobody reads it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from scalegate.server.output import MAX_BACKLOG, LogOutput
from tests.rig.processes import wait_for
from tests.unit.server.calls import EVICT, VALIDATE, padded, snapshot_server, sound

DROPPED = "scalegate_log_lines_dropped_total"


def dropped(output):
    [metric] = output.collect()
    return metric.samples[0].value


@contextmanager
def unread(folder):
    """A server whose standard output and error are one pipe."""
    server = snapshot_server(folder)
    with subprocess.Popen(server.command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server.popen:
        try:
            wait_for(server.ready)
            yield server
        finally:
            server.kill()
            server.http.close()


def refuse(server, count):
    """Each leaves a line of about 2 KiB."""
    for number in range(count):
        review = sound(EVICT, uid=str(number), userInfo={"username": "é" * 250})
        assert not server.http.post(EVICT, json=review).json()["response"]["allowed"]


def test_a_full_pipe_stops_no_answer_and_every_line_is_written_whole_or_counted(tmp_path):
    with unread(tmp_path) as server:
        refuse(server, 700)
        assert server.http.post(VALIDATE, content=padded(VALIDATE, 1 << 20)).status_code == 200
        lost = server.metric(DROPPED)
        server.popen.terminate()
        lines = [json.loads(line) for line in server.popen.stdout]
        assert server.popen.wait() == 0
    decisions = [line for line in lines if "door" in line]
    assert 0 < lost == 701 - len(decisions)
    assert [line["uid"] for line in decisions[:400]] == [str(number) for number in range(400)]


def test_a_pipe_that_is_never_read_does_not_hold_up_the_end(tmp_path):
    with unread(tmp_path) as server:
        refuse(server, 100)
        assert server.stop() == 0


def test_standard_error_joins_the_log_and_the_backlog_is_written_before_the_end():
    program = """
import logging, sys, warnings
from scalegate.server.output import LogOutput, take_over_stderr
output = LogOutput(1)
logging.basicConfig(stream=output, format="%(levelname)s %(message)s")
take_over_stderr(output)
warnings.warn("mind")
for _ in range(300):
    print("x" * 1000, file=sys.stderr)
print("filled", file=sys.__stderr__, flush=True)
raise KeyError("last words")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        assert child.stderr.readline() == "filled\n"
        lines = child.stdout.read().splitlines()
    assert lines[0].startswith("WARNING") and lines[0].endswith("mind")  # noqa: PT018
    assert lines.count("ERROR " + "x" * 1000) == 300
    assert lines[-1] == "ERROR KeyError: 'last words'"


def test_long_lines_from_many_threads_stay_whole_and_the_backlog_has_a_limit():
    reading, writing = os.pipe()
    output, lines = LogOutput(writing), [f"{number:05}" * 2000 + "\n" for number in range(300)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(output.write, lines))
    kept = len(lines) - dropped(output)
    assert MAX_BACKLOG < kept * len(lines[0]) < MAX_BACKLOG + (128 << 10)
    with os.fdopen(reading) as pipe:
        assert len({pipe.readline() for _ in range(kept)} & set(lines)) == kept
        output.write("and on\n")
        assert pipe.readline() == "and on\n"
    output.finish()
    os.close(writing)


@pytest.mark.parametrize("fault", ["the disk is full", "the reader has gone"])
def test_lines_that_cannot_be_written_are_counted(fault):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe, open("/dev/full", "wb") as disk:  # noqa: PTH123
        output = LogOutput((disk if "disk" in fault else pipe).fileno())
        output.write("one\n")
        output.write("two\n")
    assert dropped(output) == 2
