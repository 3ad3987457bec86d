"""What the lesson's exercises share."""

import pytest

from lessongrader.checks import Runs


@pytest.fixture
def networks(runs: Runs) -> Runs:
    """Networks on a table: the course's, or one of the student's own."""
    return runs.on("churn", None)
