"""A result as JUnit XML: one test case for each check."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lessongrader.delivery import lines
from lessongrader.result.model import Outcome, Result

_TAGS = {
    Outcome.PARTIAL: "failure",
    Outcome.FAILED: "failure",
    Outcome.BLOCKED: "failure",
    Outcome.UNDECIDED: "skipped",
    Outcome.ERROR: "error",
}
_NOT_XML = re.compile("[\ufffe\uffff]")


def render(result: Result) -> str:
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=lines.line(lines.headline(result)))
    for check in result.checks:
        case = SubElement(suite, "testcase", classname=check.exercise, name=lines.line(check.title))
        if tag := _TAGS.get(check.outcome):
            detail = SubElement(case, tag, message=lines.line(check.message))
            points = f"{check.points:g} of {check.max_points:g} points."
            detail.text = f"{points} {lines.finding(check, result)}"
    if result.score is None:
        case = SubElement(suite, "testcase", classname=result.assignment, name="It can be graded.")
        SubElement(case, "error", message=lines.line(result.errors[0].message))
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for name, tag in counted.items():
        suite.set(name, str(len(list(suite.iter(tag)))))
    indent(suites)
    return _NOT_XML.sub("", tostring(suites, encoding="unicode", xml_declaration=False)) + "\n"
