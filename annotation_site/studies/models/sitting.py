from enum import StrEnum

from django.db import models
from django.db.models import ExpressionWrapper, Q
from django.utils import timezone

from analysis.kinds import Action, SittingState
from annotation_site.studies.models.design import Item, Pair, Seat
from annotation_site.studies.models.study import Study
from annotation_site.studies.tokens import new_completion_code, new_token


def _choices(enum: type[StrEnum]) -> list[tuple[str, str]]:
    return [(member.value, member.replace("_", " ").title()) for member in enum]


class Consented(models.Manager["Sitting"]):
    def get_queryset(self) -> models.QuerySet["Sitting"]:
        return super().get_queryset().filter(preview=False)


class Seated(Consented):
    def get_queryset(self) -> models.QuerySet["Sitting"]:
        return super().get_queryset().filter(applicant=False)


class Sitting(models.Model):
    """One person's way through one seat."""

    class Claim(models.TextChoices):
        HOLDER = "holder"
        STANDBY = "standby"
        NONE = ""

    study = models.ForeignKey(Study, models.CASCADE, related_name="sittings")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="sittings")
    pseudonym = models.CharField(max_length=20)
    preview = models.BooleanField(default=False)
    # Has yet to pass the qualification test. Like a preview's, their `seat` is only a placeholder.
    applicant = models.BooleanField(default=False)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    # For someone who returns with only a recruiter's id. Ids can be guessed, so it shows no earlier answer.
    guest_token = models.CharField(max_length=40, unique=True, default=new_token)
    browser = models.CharField(max_length=64, default="")  # A hash of the cookie that keeps the place.
    completion_code = models.CharField(max_length=20, default=new_completion_code)
    consented_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    state = models.CharField(max_length=10, choices=_choices(SittingState), default=SittingState.RATING)
    claim = models.CharField(max_length=10, choices=Claim, default=Claim.NONE)
    excluded = models.BooleanField(default=False)
    counted = models.BooleanField(default=False)

    # The page that is due: see `fieldwork.steps`.
    round = models.PositiveSmallIntegerField(default=1)
    stage = models.CharField(max_length=20, default="instructions")
    number = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)  # In the future while waiting for a round.
    idle_at = models.DateTimeField(default=timezone.now)  # From then on a newcomer may take the seat.
    answered = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)  # Spent on pairs, without long breaks.
    checks_failed = models.PositiveSmallIntegerField(default=0)
    test_passed = models.PositiveSmallIntegerField(default=0)  # Items of the qualification test.
    # The last round that ended with a code. It outlasts erasure, so that a payment list can name its gaps.
    paid_round = models.PositiveSmallIntegerField(default=0)

    comment = models.TextField(default="")
    survey = models.JSONField(default=dict)  # By question, as `Scale` stores an answer.
    flags = models.JSONField(default=dict)  # {flag: evidence}; `fieldwork.review` owns this cache.

    objects = Seated()
    with_applicants = Consented()
    with_previews = models.Manager["Sitting"]()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["seat", "claim"], condition=~Q(claim=""), name="one_claim_each"),
            models.UniqueConstraint(fields=["seat"], condition=Q(counted=True), name="one_counted_sitting"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="pseudonym_unique"),
            models.CheckConstraint(
                condition=Q(counted=False) | Q(state="finished", excluded=False, preview=False),
                name="only_acceptable_finishers_count",
            ),
        ]
        indexes = [models.Index(fields=["browser"])]


class AnswerQuerySet(models.QuerySet["Answer"]):
    def exported(self, study: Study) -> "AnswerQuerySet":
        """Withdrawing takes back a person's consent, so no export holds their answers."""
        return self.of(study).exclude(sitting__state=SittingState.WITHDRAWN)

    def of(self, study: Study) -> "AnswerQuerySet":
        """Each with `counted`."""
        counted = ExpressionWrapper(_counts(study), models.BooleanField())
        return self.filter(sitting__study=study).annotate(counted=counted)

    def counted(self, study: Study) -> "AnswerQuerySet":
        return self.filter(_counts(study), sitting__study=study)


def _counts(study: Study) -> Q:
    """The one definition of an answer that counts: its sitting does, and its pair is not left out."""
    # A subquery, since a join would read the pair's long row for every answer.
    return Q(sitting__counted=True) & ~Q(item__pair__in=study.pairs.exclude(left_out=""))


class Answer(models.Model):
    """A sitting's current answer to one item in one round."""

    sitting = models.ForeignKey(Sitting, models.CASCADE, related_name="answers", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    round = models.PositiveSmallIntegerField()
    seconds = models.FloatField()
    submitted_at = models.DateTimeField()

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sitting", "item", "round"], name="one_answer_each")]


class Rating(models.Model):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="ratings", db_index=False)
    scale = models.CharField(max_length=40)
    value = models.IntegerField(null=True)  # For the pair's own A and B. Null for a typed answer.
    text = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "scale"], name="one_rating_each")]

    @property
    def given(self) -> int | str:
        return self.text if self.value is None else self.value

    @staticmethod
    def columns_for(given: int | str) -> tuple[int | None, str]:
        return (None, given) if isinstance(given, str) else (given, "")


class Event(models.Model):
    """The log of decisions and changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    sitting = models.ForeignKey(Sitting, models.CASCADE, null=True, related_name="events")
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="events")
    action = models.CharField(max_length=20, choices=_choices(Action))
    reason = models.TextField(default="")
    actor = models.CharField(max_length=150, default="")  # Empty for a rule or the annotator.
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    @property
    def by(self) -> str:
        """Who acted, without naming an account."""
        automatic = self.action in (Action.EXCLUDED, Action.DISPLACED)
        return "researcher" if self.actor else "rule" if automatic else "annotator"
