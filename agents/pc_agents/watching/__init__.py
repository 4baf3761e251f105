"""One episode, round by round, for a person to look at."""
