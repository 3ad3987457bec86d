"""Results as people read them: the student's page, the class page, the gradebook, the terminal."""
