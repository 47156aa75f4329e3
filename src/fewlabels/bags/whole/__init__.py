"""The classic methods that describe a bag as a whole."""
