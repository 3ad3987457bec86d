"""One adapter for each library that trains: it records the work, and rebuilds the models."""
