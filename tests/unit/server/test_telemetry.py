import json
import logging
from io import StringIO

from scalegate.server.telemetry import Telemetry


def test_messages_below_the_level_are_left_out():
    log, logger = StringIO(), logging.Logger("any")
    logger.addHandler(Telemetry(log, "ERROR"))
    logger.warning("less")
    logger.error("more")
    assert json.loads(log.getvalue())["message"] == "more"


def test_any_message_is_one_printable_line():
    for text in ["a\nb", "\x1b[2J\x7f", "\x85\u2028", "é", "a lone \udcff from a file name"]:
        log = StringIO()
        Telemetry(log).emit(logging.makeLogRecord({"msg": text, "levelname": "WARNING"}))
        assert log.getvalue().removesuffix("\n").isprintable()
        assert json.loads(log.getvalue())["message"] == text
