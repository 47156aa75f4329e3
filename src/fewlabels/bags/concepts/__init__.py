"""The classic methods that look for a concept: instances that make a bag positive."""
