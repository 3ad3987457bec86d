"""Fixtures that every test may use."""

pytest_plugins = [
    "tests.browser_fixtures",
    "tests.class_fixtures",
    "tests.grading_fixtures",
    "tests.service_fixtures",
]
