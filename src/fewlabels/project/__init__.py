"""A project: a folder with the items' features and one SQLite file, whose log holds every label."""

from fewlabels.project.exporting import export_project
from fewlabels.project.folder import Project
from fewlabels.project.importing import import_labels
from fewlabels.project.intake import take_in
from fewlabels.project.making import create_project

__all__ = ["Project", "create_project", "export_project", "import_labels", "take_in"]
