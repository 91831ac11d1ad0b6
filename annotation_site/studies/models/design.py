from django.db import models

from analysis.kinds import PAIRS_IN_USE, Kind
from annotation_site.studies.models.staging import Staged
from annotation_site.studies.models.study import Study


class Wave(Staged):
    """Pairs and seats that were added at one time. A study gains or loses them by a change to this row.

    The first wave is the design as drawn. A later wave's seats may also hold an earlier wave's pairs.
    """

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="waves")
    number = models.PositiveSmallIntegerField(default=1)
    added_raters = models.PositiveIntegerField(default=0)  # For the pairs of earlier waves.
    looked = models.BooleanField(default=False)  # Answers existed when it was added.
    # If its pairs were drawn for a comparison, the pool that they and all earlier ones stand for.
    pool = models.JSONField(null=True)

    class Meta:
        ordering = ["number"]


class PairQuerySet(models.QuerySet["Pair"]):
    def in_use(self) -> "PairQuerySet":
        """Without the spares, which wait to replace an unsuitable pair."""
        return self.filter(kind__in=[*PAIRS_IN_USE, Kind.GOLD])

    def main_raters(self) -> dict[int, int]:
        """For each main pair's id, the number of seats that hold it, over all waves."""
        items = Item.objects.filter(pair__in=self.values("pk"), kind=Kind.MAIN)
        return dict(items.values_list("pair").annotate(raters=models.Count("*")))


class Pair(models.Model):
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="pairs")
    name = models.TextField()  # The `pair_id` of files.
    kind = models.CharField(max_length=20)
    stratum = models.PositiveSmallIntegerField(null=True)
    prompt_id = models.TextField()
    model_a = models.TextField()
    model_b = models.TextField()
    left_out = models.TextField(default="")  # Why a broken pair is not analysed.
    words = models.PositiveIntegerField()
    scores = models.JSONField(default=dict)
    prompt = models.TextField()
    response_a = models.TextField()
    response_b = models.TextField()  # Empty where one response is shown.
    source = models.TextField(default="")
    reference = models.TextField(default="")
    # Rendered once: every annotator sees the same page, and no request waits for a parser.
    prompt_html = models.TextField()
    response_a_html = models.TextField()
    response_b_html = models.TextField()
    source_html = models.TextField(default="")
    reference_html = models.TextField(default="")

    objects = PairQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["wave", "name"], name="pair_name_unique")]
        indexes = [models.Index(fields=["wave"], condition=~models.Q(left_out=""), name="pairs_left_out")]


class Seat(models.Model):
    wave = models.ForeignKey(Wave, models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()
    size = models.PositiveIntegerField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["wave", "number"], name="seat_number_unique")]


class Item(models.Model):
    """One showing of a pair in a seat's list. Positions start at 1."""

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="items")
    kind = models.CharField(max_length=10)
    swapped = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["seat", "position"], name="item_position_unique")]


class RejectedPair(models.Model):
    """A pair that the researcher took out. It belongs to no wave, and so outlives a new draw."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rejected_pairs")
    name = models.TextField()
    prompt_id = models.TextField()
    model_a = models.TextField()
    model_b = models.TextField()
    response_a = models.TextField()
    response_b = models.TextField()

    class Meta:
        ordering = ["id"]
