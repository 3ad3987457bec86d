"""Grading on other services: bundles, workflows, and the formats that those services read."""
