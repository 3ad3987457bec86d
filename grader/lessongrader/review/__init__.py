"""The local web page on which an instructor marks written answers and overrides checks."""
