"""Learners of one level that take the other level's labels too."""
