"""Planning: what to ask next, and of whom, for the cost."""
