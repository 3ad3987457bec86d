"""A course as it lies on disk: lessons, exercises, data sets and bands."""
