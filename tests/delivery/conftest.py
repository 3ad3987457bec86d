import pytest


@pytest.fixture
def runner_variables():
    """What Classroom 50's runner sets."""
    return {
        "CLASSROOM": "deep-learning",
        "ASSIGNMENT": "halve",
        "ASSIGNMENT_TYPE": "individual",
        "OWNER": "student",
        "SUBMISSION_TAG": "submit/2027-01-01T08-00-00Z-abc1234",
        "COMMIT_URL": "https://git.example.invalid/commit",
        "RELEASE_URL": "https://git.example.invalid/release",
    }
