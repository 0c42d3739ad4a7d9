import logging
import os
import sys
import threading

import pytest

import hardphase as hp
from hardphase.report import progress as display
from hardphase.report.progress import counting, progress, showing_progress


class Screen:
    """Stands for standard error, and lets a test wait for a text."""

    def __init__(self, terminal):
        self.text, self._changed = "", threading.Condition()
        self.isatty, self.flush = lambda: terminal, lambda: None

    def write(self, text):
        with self._changed:
            self.text += text
            self._changed.notify_all()

    def shows(self, text):
        with self._changed:
            return self._changed.wait_for(lambda: text in self.text, timeout=30)


@pytest.mark.parametrize("terminal", [False, True])
def test_the_stage_its_count_and_its_step_are_shown(terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal))
    monkeypatch.setattr(os, "environ", {"TERM": "xterm", "COLUMNS": "120"})
    for name in ("FIRST_WAIT", "BAR_INTERVAL", "LINE_INTERVAL"):
        monkeypatch.setattr(display, name, 0.01)
    with showing_progress(), showing_progress():
        assert len(progress.handlers) == 1
        progress.info("testing")
        for letter in counting("ab", "letters"):
            progress.debug("at [%s]", letter)
        assert screen.shows("s: testing, 1 of 2 letters, at [b]")
        print("a result")
        progress.info("drawing")
        assert screen.shows("s: drawing")
    assert "drawing," not in screen.text
    assert capsys.readouterr().out == "a result\n"
    assert (progress.handlers, progress.level, progress.propagate) == ([], logging.NOTSET, True)


def test_each_long_stage_of_a_study_is_reported(tmp_path, caplog):
    with caplog.at_level(logging.DEBUG, "hardphase.progress"):
        hp.sweep("needle", n=4, snr=[1, 2], trials=2, seed=0, workers=0, progress=False)
        hp.freeze(
            "clique", n=9, k=3, trials=2, out=tmp_path / "s", key=tmp_path / "k", progress=False
        )
    assert {"computing the theory", "1 of 2 cells", "1 of 2 instances"} <= set(caplog.messages)
    assert any(" of 4 trials" in message for message in caplog.messages)
