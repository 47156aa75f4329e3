"""`python -m fewlabels`, for where the command is not on the path."""

from fewlabels.cli import run

if __name__ == "__main__":
    run()
