"""Why an instructor should look at a result. The ids are public."""

from enum import StrEnum


class Attention(StrEnum):
    ENVIRONMENT = "environment"
    ERROR_COST_POINTS = "error-cost-points"
    SEVERAL_VERSIONS = "several-versions"
    WEIGHTS_FROM_ELSEWHERE = "weights-from-elsewhere"
    ABOVE_BAND = "above-band"
    PREDICTIONS_DIFFER = "predictions-differ"
