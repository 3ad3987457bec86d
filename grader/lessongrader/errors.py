"""The errors that reach a user as one line and an exit code."""


class LessongraderError(Exception):
    """The grader itself cannot go on."""

    exit_code = 4


class ShortfallError(LessongraderError):
    """A reference did not get full marks."""

    exit_code = 1


class UsageError(LessongraderError):
    """The call is wrong: a missing path, an unknown assignment, a host that cannot confine."""

    exit_code = 2


class UngradableError(LessongraderError):
    """The submission cannot be read. The message names the cause, and is shown to the student."""

    exit_code = 3
