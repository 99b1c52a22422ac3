"""A harness that runs its own tools under Interlock, with the standard library alone.

    interlock serve --policy examples/billing.yaml &
    TOKEN=$(interlock token create agent) python3 examples/harness.py
"""
import json
import os
import urllib.request

GATE = os.environ.get("GATE", "http://127.0.0.1:8750")
CHARGES = {name: {"id": name, "version": 1, "amount": 50, "status": "settled"} for name in ("C1", "C2")}
TOOLS = {
    "get_charge": lambda charge_id: CHARGES.get(charge_id, {}),
    "refund": lambda charge_id, amount, to, expected_version: {"refund_id": "R-" + charge_id},
}


def api(method, path, body=None):
    request = urllib.request.Request(GATE + path, json.dumps(body or {}).encode(), method=method,
                                     headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
    with urllib.request.urlopen(request) as response:
        return json.loads(response.read() or "{}")


def call(run, tool, **arguments):
    """Runs each task that the gate hands out: any rechecks, then the call itself."""
    step = api("POST", f"/v1/runs/{run}/calls", {"tool": tool, "arguments": arguments})
    while task := step.get("task"):
        # A slow tool would also watch GET /v1/tasks/ID?wait=30, and stop on an "end".
        try:
            report = {"result": TOOLS[task["tool"]](**task["arguments"])}
        except Exception as error:
            report = {"error": str(error)}
        step = api("POST", f"/v1/tasks/{task['id']}", report)
    return step["end"]


run = api("POST", "/v1/runs")["run"]
handles = [found["handle"] for found in call(run, "get_charge", charge_id="C1")["evidence"]]
for charge in ("C2", "C1"):
    end = call(run, "refund", charge_id=charge, amount=50, to="original_card", evidence=handles)
    print(charge, end["outcome"], end.get("reason", ""))
api("DELETE", f"/v1/runs/{run}")
