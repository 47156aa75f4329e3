"""The default bag learner and its members."""
