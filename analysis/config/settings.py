"""Every setting of a study, with its default. The descriptions become the comments that `init` writes."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from analysis.config.gold import GoldItem
from analysis.config.kind_defaults import kind_defaults, scale_defaults
from analysis.config.questions import AnyScale, Points
from analysis.config.recruiting import Recruiting
from analysis.config.section import Section
from analysis.config.survey import AnySurveyQuestion
from analysis.config.wording import DEFAULT_TEXTS, Wording, amended
from analysis.errors import suggest
from analysis.kinds import Level, StudyKind
from analysis.limits import MAX_MAIN_PAIRS, MAX_SEATS

AUTO = "auto"


class DesignSettings(Section):
    show: Literal["pair", "single"] = Field(
        default="pair", description="pair, or single for one response at a time"
    )
    annotators: int = Field(default=8, ge=1, le=MAX_SEATS, description="Seats: people whose ratings count")
    main_pairs: int = Field(default=90, ge=1, le=MAX_MAIN_PAIRS, description="Pairs that give the results")
    raters_per_pair: int = Field(default=3, ge=1, le=MAX_SEATS, description="Ratings of each main pair")
    shared_pairs: int | None = Field(
        default=None,
        ge=0,
        le=MAX_MAIN_PAIRS,
        description="Only so many main pairs get raters_per_pair, and the others one rater",
    )
    compare: list[str] | None = Field(
        default=None, description="Your metric and a baseline: main pairs come from where they disagree"
    )
    halo_pairs: int = Field(default=3, ge=0, le=100, description="Pairs alike in form only; all rate them")
    repeats: int = Field(default=3, ge=0, le=100, description="Main pairs shown again, sides reversed")
    catch_pairs: int = Field(default=2, ge=0, le=100, description="Pairs with one response on both sides")
    swap_sides: bool = Field(default=True, description="Show half of the pairs with their sides exchanged")
    repeat_gap: int = Field(default=12, ge=0, le=1000, description="Items between a pair and its repeat")
    stratify_by: str = Field(default="embedding", description="Main pairs come evenly from its quartiles")
    trim: float = Field(default=0, ge=0, lt=0.5, description="Share of candidates dropped at each end")
    seed: int = Field(default=0, ge=0, lt=2**63, description="The same seed gives the same design")

    @property
    def sampled_by(self) -> list[str]:
        """The metrics that choosing the pairs may need."""
        return [self.stratify_by, *(self.compare or ())]

    @property
    def shared_count(self) -> int:
        """The main pairs that get `raters_per_pair`."""
        return self.main_pairs if self.shared_pairs is None else min(self.shared_pairs, self.main_pairs)

    @property
    def main_ratings(self) -> int:
        return self.main_pairs + self.shared_count * (self.raters_per_pair - 1)

    @field_validator("compare", mode="before")
    @classmethod
    def _check_compare(cls, names: Any) -> Any:
        if names is not None and (
            not isinstance(names, list | tuple) or len(names) != 2 or names[0] == names[1]
        ):
            raise ValueError('name two different metrics, yours first, as in ["infomatch", "embedding"].')
        return names


class MetricSettings(Section):
    include: list[str] | None = Field(
        default=None, description="Metrics to compute; the default 27 when left out"
    )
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
    bertscore_model: str | None = Field(default=None, description="Adds the metric bertscore, by this model")
    bertscore_layer: int | None = Field(
        default=None, ge=1, description="The layer that bertscore reads; the usual one when left out"
    )
    cross_encoder: str | None = Field(
        default=None,
        description="Adds the metric cross_encoder, by this model",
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


DEFAULT_SCALES: list[AnyScale] = [
    Points(name=name, identical=5, **texts) for name, texts in DEFAULT_TEXTS["scales"].items()
]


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
    min_gold_share: float = Field(
        default=0.7, ge=0, le=1, description="gold: the share of gold items answered rightly is below this"
    )
    pass_share: float = Field(
        default=0.7, gt=0, le=1, description="The share of the qualification test that must be right"
    )
    exclude_rushed: bool = Field(
        default=True, description="Exclude whoever is both fast and straight_line on points or sliders"
    )
    instructed_check: bool = Field(default=False, description="Ask twice for a stated answer")
    idle_minutes: float = Field(
        default=30, gt=0, le=525_600, description="A seat idle this long goes to a newcomer who needs one"
    )
    start_minutes: float = Field(
        default=5, gt=0, le=525_600, description="The same, on the pages before a person's first answer"
    )


class StudyConfig(Section):
    title: str = Field(default="Response similarity", min_length=1, max_length=200)
    design: DesignSettings = DesignSettings()
    metrics: MetricSettings = MetricSettings()
    scales: list[AnyScale] = Field(default=DEFAULT_SCALES, min_length=1, max_length=12)
    rounds: list[Round] = Field(default=[], max_length=12)
    gold: list[GoldItem] = Field(default=[], max_length=100)
    survey: list[AnySurveyQuestion] = Field(default=[], max_length=30)
    quality: QualitySettings = QualitySettings()
    recruiting: Recruiting = Recruiting()
    text: Wording = Wording()
    decoding: dict[str, str] | None = Field(
        default=None, description="By model; `create` takes it from `generate`'s file"
    )

    @property
    def schedule(self) -> list[Round]:
        """The rounds as run: one with every scale, unless the researcher lists some."""
        return self.rounds or [Round(scales=[scale.name for scale in self.scales])]

    @property
    def qualification(self) -> list[GoldItem]:
        return [item for item in self.gold if item.qualification]

    @property
    def seated_gold(self) -> dict[str, GoldItem]:
        """The gold items that lie among the pairs, by their ids."""
        return {item.pair_id: item for item in self.gold if not item.qualification}

    @property
    def paid_rounds(self) -> list[int]:
        """The rounds that end with a code: each that is followed by a wait, and the last."""
        before_a_wait = [number for number, later in enumerate(self.schedule[1:], 1) if later.wait_hours]
        return [*(before_a_wait if self.recruiting.pay_each_round else ()), len(self.schedule)]

    @property
    def kind(self) -> StudyKind:
        if self.design.show == "single":
            return StudyKind.SINGLE
        prefers = any(scale.level == Level.PREFERENCE for scale in self.scales)
        return StudyKind.PREFERENCE if prefers else StudyKind.SIMILARITY

    @property
    def catch_answers(self) -> dict[str, Collection[int]]:
        """For each scale that catch pairs check, the answers that pass."""
        passing = {scale.name: scale.catch_answers(self.quality.catch_distance) for scale in self.scales}
        return {name: answers for name, answers in passing.items() if answers}

    @model_validator(mode="after")
    def _fill_defaults_for_the_kind(self) -> Self:
        fields: dict[str, Any] = self.__dict__  # The model is frozen, and `model_fields_set` must not grow.
        if self.kind == StudyKind.SINGLE and "scales" not in self.model_fields_set:
            fields["scales"] = [Points(name="quality")]
        fields["scales"] = [scale.with_defaults(scale_defaults(scale, self.kind)) for scale in self.scales]
        for key, default in kind_defaults(self.kind, self.scales, bool(self.catch_answers)).items():
            if isinstance(default, dict):
                fields[key] = fields[key].with_defaults(default)
            elif key not in self.model_fields_set:
                fields[key] = default
        cases = {"timed": self.recruiting.times_out, "survey": self.survey, "test": self.qualification}
        for case in (case for case, applies in cases.items() if applies):
            passages = {key: amended(getattr(self.text, key), case) for key in ("consent", "instructions")}
            fields["text"] = self.text.with_defaults(passages)
        return self

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        levels, design = {scale.level for scale in self.scales}, self.design
        if levels == {Level.TEXT}:
            raise ValueError("scales: a text alone gives no statistics. Add a scale of another type.")
        if design.halo_pairs and self.kind != StudyKind.SIMILARITY:
            raise ValueError("design.halo_pairs: only a similarity study has halo pairs. Leave it out.")
        if self.kind == StudyKind.SINGLE:
            if Level.PREFERENCE in levels:
                raise ValueError('design.show is "single", but a preference needs two responses.')
            if design.catch_pairs or design.swap_sides:
                raise ValueError(
                    "design: a single response has no sides. Leave out catch_pairs and swap_sides."
                )
        elif any("response_b" not in pair.model_fields_set for pair in self.text.practice):
            raise ValueError("text.practice: each practice pair needs a response_b.")
        return self

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        names = [scale.name for scale in self.scales]
        columns = [column.lower() for scale in self.scales for column in scale.columns]
        if len(set(columns)) < len(columns):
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

    @model_validator(mode="after")
    def _check_gold_and_survey(self) -> Self:
        single, first_round = self.kind == StudyKind.SINGLE, self.schedule[0].scales
        for number, item in enumerate(self.gold, 1):
            try:
                item.check_against({scale.name: scale for scale in self.scales})
                if single == bool(item.response_b):
                    raise ValueError("leave out response_b." if single else "it needs a response_b.")
                if item.qualification and not item.answers.keys() & first_round:
                    raise ValueError("the test asks the first round's scales. Give an answer for one.")
            except ValueError as error:
                raise ValueError(f"gold.{number}: {error}") from None
        if len({item.pair_id for item in self.gold}) < len(self.gold):
            raise ValueError("gold: two items have the same texts. Remove one.")
        columns = [column.lower() for question in self.survey for column in question.columns]
        if len(set(columns)) < len(columns):
            raise ValueError("survey: two questions have the same name; rename one.")
        return self
