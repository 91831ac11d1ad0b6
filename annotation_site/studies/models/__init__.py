"""A study's design is stored whole, as seats of items. A sitting occupies a seat and gathers answers."""

from annotation_site.studies.models.accounts import SignInLink, Tally
from annotation_site.studies.models.design import Item, Pair, RejectedPair, Seat, Wave
from annotation_site.studies.models.files import FilePart, SourceFile
from annotation_site.studies.models.judges import Judge, JudgedPair
from annotation_site.studies.models.people import Invitation, Participant
from annotation_site.studies.models.sitting import Answer, Event, Rating, Sitting
from annotation_site.studies.models.staging import PendingPurge
from annotation_site.studies.models.study import Study
from annotation_site.studies.models.work import Job, Report
