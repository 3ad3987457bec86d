"""Why an instructor should look at a result, gravest first. The ids are public."""

from enum import StrEnum


class Attention(StrEnum):
    UNFINISHED = "unfinished"
    GRADER_ERROR = "grader-error"
    UNGRADABLE = "ungradable"
    ENVIRONMENT = "environment"
    LIMIT = "hit-a-limit"
    CRASHED = "crashed"
    DAMAGED_EVIDENCE = "damaged-evidence"
    ERROR_COST_POINTS = "error-cost-points"
    SEVERAL_VERSIONS = "several-versions"
    WEIGHTS_FROM_ELSEWHERE = "weights-from-elsewhere"
    PREDICTIONS_DIFFER = "predictions-differ"
    ABOVE_BAND = "above-band"
    UNVERIFIED = "unverified"
    UNDECIDED = "undecided"
    OUTDATED_MARK = "changed-since-marked"
    SIMILAR_CODE = "similar-code"
    LATE = "late"
    TIME_UNKNOWN = "time-unknown"

    @property
    def words(self) -> str:
        return self.replace("-", " ")

    @property
    def meaning(self) -> str:
        """For the instructor."""
        return _MEANINGS[self]


_MEANINGS = {
    Attention.UNFINISHED: "A batch was stopped. Nothing is exported until it is run again.",
    Attention.GRADER_ERROR: "The grader failed, not the student. Grade these again.",
    Attention.UNGRADABLE: "The file could not be graded. There is no score, which is not a zero.",
    Attention.ENVIRONMENT: "The work needs something that the grader lacks, and may well have run "
    "for its author.",
    Attention.LIMIT: "Points are missing, and only what ran within the limits was graded.",
    Attention.CRASHED: "Points are missing, and only what ran before the crash was graded.",
    Attention.DAMAGED_EVIDENCE: "Part of the run's record could not be read.",
    Attention.ERROR_COST_POINTS: "An error stopped some of the code, so the score may understate "
    "the work.",
    Attention.SEVERAL_VERSIONS: "Several versions were handed in, and the best was taken.",
    Attention.WEIGHTS_FROM_ELSEWHERE: "A model has weights that this run did not train.",
    Attention.PREDICTIONS_DIFFER: "The run's predictions are not those that its model gives.",
    Attention.ABOVE_BAND: "A result is better than any correct solution reached. That is a reason "
    "to look for a leak, not proof of one.",
    Attention.UNVERIFIED: "Some points rest on the run's own predictions, which could not be "
    "recomputed.",
    Attention.UNDECIDED: "Some points await your decision, and are not in the score. Decide them "
    "in review.",
    Attention.OUTDATED_MARK: "An answer or a check has changed since you marked it. The mark "
    "counts again once you confirm it in review.",
    Attention.SIMILAR_CODE: "Much of the code is like a classmate's. That is a reason to look, not "
    "proof, and it changes no grade.",
    Attention.LATE: "Points are taken off only under a late policy.",
    Attention.TIME_UNKNOWN: "The late policy needs the time of the hand-in, and the download has "
    "none. Give it with `deadline --times`.",
}
