"""Users' templates in one SQLite file."""

from .api import Gallery
from .decisions import Candidates, Verification
from .enrolment import EnrolmentError
from .history import Change, Holding
from .settings import Rules

__all__ = ["Candidates", "Change", "EnrolmentError", "Gallery", "Holding", "Rules", "Verification"]
