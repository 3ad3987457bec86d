"""Confines a process with Landlock and seccomp, which need no privileges."""
