"""Plays a model against the Python package. The test confirms its mail, and cancels its report."""

import json
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import interlock

notes = {"n1": "the first text"}


@dataclass
class Note:
    note_id: str
    text: str
    score: float = float("nan")


def get_note(note_id: str) -> Note:
    return Note(note_id, notes[note_id])


async def update_note(note_id: str, text: str) -> str:
    notes[note_id] = text
    return "updated"


def send_mail() -> str:
    return "sent"


def get_report() -> None:
    while not interlock.aborted():
        time.sleep(0.05)
    raise interlock.Stopped("it was aborted")


schemas = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
gate = interlock.Guard([get_note, update_note, send_mail, get_report], schemas, patience=60)


def read() -> list[str]:
    return re.findall(r"ev_\w+", gate.call("get_note", '{"note_id": "n1"}'))


def update(evidence: list[str]) -> str:
    return gate.call("update_note", {"note_id": "n1", "text": "mine", "evidence": evidence})


assert "evidence" in json.dumps(gate.tools[1])
assert "needs evidence" in update([])
stale = read()
notes["n1"] = "another writer's text"
assert "another writer's text" in update(stale)
assert update(read()).startswith("updated") and notes["n1"] == "mine"
assert "KeyError" in gate.call("get_note", {"note_id": "n2"})
assert gate.call("send_mail", "").startswith("sent")
assert "cancelled" in gate.call("get_report", {})
gate.close()
