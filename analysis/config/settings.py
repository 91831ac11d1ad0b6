"""Every setting of a study, with its default. The descriptions become the comments that `init` writes."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from analysis.config.recruiting import Recruiting
from analysis.config.section import Section
from analysis.config.wording import DEFAULT_TEXTS, Wording
from analysis.errors import suggest
from analysis.limits import MAX_MAIN_PAIRS, MAX_SEATS

AUTO = "auto"
SIMILARITY_LABELS = [
    "Very different",
    "Clearly different",
    "Somewhat similar",
    "Clearly similar",
    "Nearly identical",
]
# A scale becomes a column of ratings.csv and a field of the rating form, beside these.
RESERVED_NAMES = {
    *("annotator", "pair_id", "prompt_id", "kind", "counted", "scale", "rating", "study_caveats"),
    *("position", "round", "step", "shown"),
}


class DesignSettings(Section):
    annotators: int = Field(default=8, ge=1, le=MAX_SEATS, description="Seats: people whose ratings count")
    main_pairs: int = Field(default=90, ge=1, le=MAX_MAIN_PAIRS, description="Pairs that give the results")
    raters_per_pair: int = Field(default=3, ge=1, le=MAX_SEATS, description="Ratings of each main pair")
    halo_pairs: int = Field(default=3, ge=0, le=100, description="Pairs alike in form only; all rate them")
    repeats: int = Field(default=3, ge=0, le=100, description="Main pairs shown again, sides reversed")
    catch_pairs: int = Field(default=2, ge=0, le=100, description="Pairs with one response on both sides")
    repeat_gap: int = Field(default=12, ge=0, le=1000, description="Items between a pair and its repeat")
    stratify_by: str = Field(default="embedding", description="Main pairs come evenly from its quartiles")
    trim: float = Field(default=0, ge=0, lt=0.5, description="Share of candidates dropped at each end")
    seed: int = Field(default=0, ge=0, lt=2**63, description="The same seed gives the same design")


class MetricSettings(Section):
    include: list[str] | None = Field(default=None, description="Metrics to compute; all when left out")
    encoder: str | list[str] = Field(
        default="sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="A sentence-transformers model or folder, or a list of them",
    )
    encoder_prefix: str | dict[str, str] | None = Field(
        default=None, description="Put before each text, or a table of them by encoder; e5 gets its own"
    )
    emotion_model: str = Field(
        default="SamLowe/roberta-base-go_emotions", description="A text classifier or its folder"
    )
    parser: str = Field(default="en_core_web_sm", description="A spaCy pipeline or its folder")
    language: str = Field(
        default=AUTO,
        pattern=r"^(auto|[a-z]{2,3})$",
        description="The responses' language, as an ISO 639 code; auto detects each one's",
    )
    usual_language: str | None = Field(
        default=None,
        pattern=r"^[a-z]{2,3}$",
        description="Under auto, that of responses too short to tell; the commonest when left out",
    )
    device: str = Field(
        default=AUTO,
        pattern=r"^(auto|cpu|mps|cuda(:(0|[1-9][0-9]?))?)$",
        description="Where models run: auto, cpu, mps, cuda or cuda:1",
    )
    keep_reasoning: bool = Field(
        default=False, description="Keep a leading <think> block as part of the response"
    )

    @property
    def encoders(self) -> list[str]:
        return [self.encoder] if isinstance(self.encoder, str) else self.encoder

    @property
    def detects_language(self) -> bool:
        return self.language == AUTO

    @property
    def main_language(self) -> str:
        """The language of every response that is not found to be in another."""
        return (self.usual_language or "en") if self.detects_language else self.language

    def prefix_for(self, encoder: str) -> str | None:
        prefix = self.encoder_prefix
        return prefix.get(encoder) if isinstance(prefix, dict) else prefix

    @model_validator(mode="after")
    def _check_prefixes(self) -> Self:
        for name in self.encoder_prefix if isinstance(self.encoder_prefix, dict) else ():
            if name not in self.encoders:
                raise ValueError(
                    f"encoder_prefix: '{name}' is not an encoder. {suggest(name, self.encoders)}"
                )
        return self


class Scale(Section):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)
    heading: str = Field(default="", description="What annotators see in place of the name")
    question: str = ""
    guidance: str = Field(default="", description="Markdown for the instructions of this scale's round")
    labels: list[str] = Field(default=SIMILARITY_LABELS, min_length=2, max_length=9)
    identical: int | None = Field(default=None, description="The right answer for two copies of a text")

    @property
    def title(self) -> str:
        return self.heading or self.name.replace("_", " ").capitalize()

    @property
    def points(self) -> range:
        return range(1, len(self.labels) + 1)

    def near_identical(self, distance: int) -> range:
        """The points under `distance` from `identical`. Even on a short scale, the far end is not near."""
        same = self.identical or 0
        distance = min(distance, max(same - 1, len(self.labels) - same))
        return range(same - distance + 1, same + distance)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.lower() in RESERVED_NAMES:
            raise ValueError(f"'{self.name}' is reserved; give the scale another name.")
        if self.identical is not None and self.identical not in self.points:
            raise ValueError(f"identical must be a point of the scale, 1 to {len(self.labels)}.")
        return self


DEFAULT_SCALES = [Scale(name=name, identical=5, **texts) for name, texts in DEFAULT_TEXTS["scales"].items()]


class Round(Section):
    scales: list[str] = Field(min_length=1)
    instructions: str = Field(default="", description="Markdown; replaces text.instructions in this round")
    wait_hours: float = Field(default=0, ge=0, le=8760, description="Wait after the round before")


class QualitySettings(Section):
    catch_distance: int = Field(
        default=2, ge=1, description="attention: a catch answer this many points from `identical` fails"
    )
    repeat_difference: float = Field(
        default=1, ge=0, description="inconsistent: mean difference on repeats above this"
    )
    straight_line_share: float = Field(
        default=0.9, gt=0, le=1, description="straight_line: one value makes up this share of answers"
    )
    min_correlation: float = Field(
        default=0.2, ge=-1, le=1, description="disagrees: correlation with co-raters below this"
    )
    max_words_per_minute: float = Field(
        default=2500, gt=0, description="fast: the median pair was passed faster than this"
    )
    instructed_check: bool = Field(default=False, description="Ask twice for a stated answer")
    idle_minutes: float = Field(
        default=30, gt=0, le=525_600, description="A seat idle this long goes to a newcomer who needs one"
    )


class StudyConfig(Section):
    title: str = Field(default="Response similarity", min_length=1, max_length=200)
    design: DesignSettings = DesignSettings()
    metrics: MetricSettings = MetricSettings()
    scales: list[Scale] = Field(default=DEFAULT_SCALES, min_length=1, max_length=12)
    rounds: list[Round] = Field(default=[], max_length=12)
    quality: QualitySettings = QualitySettings()
    recruiting: Recruiting = Recruiting()
    text: Wording = Wording()

    @property
    def schedule(self) -> list[Round]:
        """The rounds as run: one with every scale, unless the researcher lists some."""
        return self.rounds or [Round(scales=[scale.name for scale in self.scales])]

    @property
    def catch_answers(self) -> dict[str, range]:
        """For each scale that catch pairs check, the answers that pass."""
        return {s.name: s.near_identical(self.quality.catch_distance) for s in self.scales if s.identical}

    @field_validator("scales")
    @classmethod
    def _complete_default_scales(cls, scales: list[Scale]) -> list[Scale]:
        """Rewording or translating `meaning` must not lose its question or its attention check."""
        defaults = {scale.name: scale for scale in DEFAULT_SCALES}
        completed = []
        for scale in scales:
            other_points = {} if len(scale.labels) == len(SIMILARITY_LABELS) else {"identical": None}
            chosen = other_points | scale.model_dump(exclude_unset=True)
            completed.append(defaults.get(scale.name, scale).model_copy(update=chosen))
        return completed

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        names = [scale.name for scale in self.scales]
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("two scales have the same name; rename one.")
        asked = [name for round_ in self.schedule for name in round_.scales]
        for name in asked:
            if name not in names:
                raise ValueError(f"rounds: there is no scale '{name}'. {suggest(name, names)}")
        if sorted(asked) != sorted(names):
            raise ValueError("rounds: list each scale in exactly one round.")
        if self.schedule[0].wait_hours:
            raise ValueError("rounds: wait_hours is the wait before a round; move it to the later round.")
        return self
