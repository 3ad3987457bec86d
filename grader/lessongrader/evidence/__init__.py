"""What a run leaves behind: bounded, plain data, none of which is trusted."""
