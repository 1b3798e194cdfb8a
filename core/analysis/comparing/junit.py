"""The gates, checks and sessions as JUnit XML, which is red exactly when a gate failed."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from turnscore.core.analysis.comparing.gate_results import ChecksGate, GateResult, failed_gates
from turnscore.core.analysis.summary import problem_of, topic_of
from turnscore.core.store.sessions import Session
from turnscore.core.store.tallies import reason_for

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(gates: dict[str, GateResult], sessions: Iterable[Session]) -> bytes:
    root, failed = Element("testsuites", name="turnscore"), failed_gates(gates)
    suite = SubElement(root, "testsuite", name="turnscore.gates")
    for name, gate in gates.items():
        _add(suite, name, "system-out" if gate.passed else "failure", str(gate.message))
    suite = SubElement(root, "testsuite", name="turnscore.sessions")
    for session in sessions:
        kind, message = _result(session)
        attempt = f" (try {session.attempt})" if session.attempt > 1 else ""
        name = f"{session.session_id} {topic_of(session.case)}".strip() + attempt
        _add(suite, name, "skipped" if kind and not failed else kind, message)
    if isinstance(checks := gates.get("checks"), ChecksGate):
        suite = SubElement(root, "testsuite", name="turnscore.checks")
        for each in checks.checks:
            kind = ("skipped" if checks.passed else "failure") if each.failed else None
            _add(suite, each.check, kind, f"Failed {each.failed} of {each.passed + each.failed}.")
    for element in (root, *root):
        element.attrib |= {name: str(sum(1 for _ in element.iter(tag))) for name, tag in COUNTS.items()}
    indent(root)
    return NOT_XML.sub("\ufffd", tostring(root, "unicode")).encode()


def _result(session: Session) -> tuple[str | None, str]:
    if session.excluded or session.flaky:
        return "skipped", "Excluded or flaky."
    if session.score is None:
        return "error", str(problem_of(session))
    if session.failed_checks:
        return "failure", " ".join(f"Failed the check “{check}”." for check in dict.fromkeys(session.failed_checks))
    unusable = "A must-pass case is unusable." if session.must_pass else "Unusable."
    return None if session.score else "failure", f"{unusable} {reason_for(session)}".strip()


def _add(suite: Element, name: str, kind: str | None, message: str) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=name)
    if kind:
        SubElement(test, kind, {} if kind == "system-out" else {"message": message}).text = message
