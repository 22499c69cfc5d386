"""Which project a folder belongs to, and where a project's files are kept."""

from graphlore.identity.choice import project_of
from graphlore.identity.names import project_folder
from graphlore.identity.repository import repository_name

__all__ = ["project_folder", "project_of", "repository_name"]
