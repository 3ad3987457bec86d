"""Notes what the student's code does, and never changes what it computes."""
