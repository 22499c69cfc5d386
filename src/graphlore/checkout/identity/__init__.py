"""Which project a folder belongs to, and where a project's files are kept."""

from graphlore.checkout.identity.choice import project_of
from graphlore.checkout.identity.repository import repository_name
from graphlore.log.project_folders import project_folder

__all__ = ["project_folder", "project_of", "repository_name"]
