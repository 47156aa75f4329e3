"""The web server on which a team labels a project, and its pages."""
