"""`kiln check`."""

import argparse

from .command import Command, Task


def _run(task: Task, _: argparse.Namespace) -> None:
    from .. import api

    findings = api.check()
    for finding in findings:
        (task.fail if finding.severity == "ERROR" else task.warn)(finding.message)
    task.facts["findings"] = [
        {
            "check": finding.check,
            "severity": finding.severity.lower(),
            "message": finding.message,
            "object": finding.object,
        }
        for finding in findings
    ]
    if not task.errors:
        print(f"{task.source}: no errors")


COMMAND = Command("List what is wrong with the set-up, and change nothing.", _run)
