from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.config.kind_defaults import TEMPLATES
from annotation_site.api.base import Notes, Resource, link
from annotation_site.api.parsing import Input, ObjectField
from annotation_site.api.resources.jobs import JobSerializer
from annotation_site.api.resources.uploads import ImportedFiles, StudyFiles, column_map
from annotation_site.studies import jobs, models
from annotation_site.studies.creation import Draw, create_study, import_study, starting_config
from annotation_site.studies.services.accounts import access
from annotation_site.studies.services.fieldwork import recruiting, review, seats
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.setup import lifecycle
from annotation_site.web.links import public_link, study_link
from annotation_site.web.study_files import accept_study_files
from annotation_site.web.uploads import accept_uploads

PHASES = [*models.Study.State.values, "paused", "finished"]


class StatusSerializer(serializers.Serializer):
    state = serializers.ChoiceField(PHASES)
    advice = serializers.CharField(help_text="What to do about a pause")
    seats = serializers.IntegerField()
    counted = serializers.IntegerField()
    rating = serializers.IntegerField()
    excluded = serializers.IntegerField()
    admitted = serializers.IntegerField()
    paid = serializers.IntegerField(help_text="Those who have earned a code")
    screened_out = serializers.IntegerField(help_text="Failed the qualification test, and were not admitted")
    answers = serializers.IntegerField()


class MetricSerializer(serializers.Serializer):
    name = serializers.CharField()
    signature = serializers.CharField()
    note = serializers.CharField(help_text="Why scores are missing")


class StudySummary(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    title = serializers.CharField(source="built.title")
    owner = serializers.CharField(allow_null=True)

    class Meta:
        model = models.Study
        fields = read_only_fields = [
            *("name", "url", "title", "owner", "state", "simulated", "imported", "created_at", "frozen_at")
        ]

    def get_url(self, study: models.Study) -> str:
        return link(self, "study", study.name)


class StudySerializer(StudySummary):
    link = serializers.SerializerMethodField(help_text="For annotators, once the study is open")
    status = serializers.SerializerMethodField()
    agreement = serializers.DictField(
        child=serializers.FloatField(allow_null=True), help_text="Running Krippendorff's alpha, by scale"
    )
    reviewed = serializers.SerializerMethodField(help_text="False while a job renews flags and agreement")
    job = serializers.SerializerMethodField(
        help_text="The latest build, or an imported study's latest report"
    )
    notes = serializers.ListField(child=serializers.CharField(), help_text="What the build had to change")
    metrics = MetricSerializer(many=True)

    class Meta(StudySummary.Meta):
        fields = read_only_fields = [
            *StudySummary.Meta.fields,
            *("link", "status", "agreement", "reviewed", "job", "notes", "metrics"),
        ]

    def get_link(self, study: models.Study) -> str:
        return study_link(study)

    @extend_schema_field(StatusSerializer)
    def get_status(self, study: models.Study) -> Any:
        return StatusSerializer(study_status(study)).data

    def get_reviewed(self, study: models.Study) -> bool:
        return review.is_current(study)

    @extend_schema_field(JobSerializer(allow_null=True))
    def get_job(self, study: models.Study) -> Any:
        job = study.jobs.filter(
            kind=models.Job.Kind.REPORT if study.imported else models.Job.Kind.BUILD
        ).first()
        return job and JobSerializer(job, context=self.context).data


class StudyFilter(Input):
    state = serializers.ChoiceField(models.Study.State.values, required=False)
    simulated = serializers.BooleanField(required=False)


@extend_schema_field({"type": "string", "pattern": f"^{lifecycle.NAME.pattern}$"})
class NameField(serializers.CharField):
    """The schema states the rule, and the service applies it."""


class StudyName(Input):
    name = NameField(help_text="Up to 80 letters, digits, - and _")


class NewDraft(StudyName):
    template = serializers.ChoiceField(list(TEMPLATES), default="similarity", help_text="The kind of study")
    settings = ObjectField(required=False, help_text="Keys of study.toml that change the template, as JSON")


class NewStudy(NewDraft, StudyFiles):
    config = serializers.FileField(required=False, help_text="A study.toml, in place of those two")
    columns = ObjectField(required=False, help_text='Headers that are not recognised: {"response": "reply"}')


class NewImport(StudyName, ImportedFiles):
    pass


class Extension(Input):
    main_pairs = serializers.IntegerField(required=False, min_value=1, help_text="Add this many pairs")
    raters_per_pair = serializers.IntegerField(required=False, min_value=1, help_text="Or: raters in all")
    annotators = serializers.IntegerField(required=False, min_value=1, help_text="New seats")


class Confirmation(Input):
    confirm = serializers.CharField(
        default="", allow_blank=True, help_text="Its name, once someone has consented"
    )


class PreviewSerializer(serializers.Serializer):
    link = serializers.URLField()


class Studies(Resource):
    for_imported = ("retrieve", "destroy")

    @extend_schema(parameters=[StudyFilter], responses=StudySummary(many=True))
    def list(self, request: Request) -> Response:
        """List the studies that you own or collaborate on."""
        return self.page(StudySummary, access.visible_studies(self.user).select_related("owner"), StudyFilter)

    @extend_schema(
        request={"multipart/form-data": NewStudy, "application/json": NewDraft},
        responses={201: StudySerializer},
    )
    def create(self, request: Request) -> Response:
        """Make a study, and start building it if files are given.

        Send files as `multipart/form-data`. Wait for the reply's `job`, then open the study.
        """
        new = self.body(NewStudy)
        toml = accept_uploads([new["config"]], self.user)[0] if "config" in new else None
        config = starting_config(new["template"], new.get("settings", {}), toml)
        files = (
            accept_study_files(new, self.user, options=new.get("options"))
            if "files" in new or "prompts" in new
            else []
        )
        columns = column_map(new.get("columns", {}))
        study = create_study(new["name"], self.user, config, files, columns, Draw.IN_WORKER)
        return self.reply(StudySerializer, study, 201)

    @extend_schema(request={"multipart/form-data": NewImport}, responses={201: StudySerializer})
    def import_ratings(self, request: Request) -> Response:
        """Make a study of ratings that were collected elsewhere, and start building its report.

        Wait for the reply's `job`. If it fails with a question about a file, answer that at `reading/`,
        and retry the job.
        """
        new = self.body(NewImport)
        study = import_study(
            new["name"], self.user, accept_study_files(new, self.user, True, new.get("options"))
        )
        jobs.start_job(study, models.Job.Kind.REPORT)
        return self.reply(StudySerializer, study, 201)

    @extend_schema(responses=StudySerializer)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show a study's link, progress and running agreement."""
        jobs.keep_reviewed(self.study)
        return self.reply(StudySerializer, self.study)

    @extend_schema(parameters=[Confirmation], responses={204: None, 202: Notes})
    def destroy(self, request: Request, **path: Any) -> Response:
        """Delete a study and all its ratings (owner only).

        202 means that the study is gone, but that the database's files cannot be overwritten yet.
        """
        notes = lifecycle.delete_study(self.study, self.user, self.query(Confirmation)["confirm"])
        return Response({"notes": notes}, 202) if notes else Response(status=204)

    @extend_schema(request=None, responses={202: JobSerializer})
    def build(self, request: Request, **path: Any) -> Response:
        """Sample, score and seat the pairs anew."""
        return self.reply(JobSerializer, jobs.start_job(self.study, models.Job.Kind.BUILD), 202)

    @extend_schema(request=Extension, responses={202: JobSerializer})
    def extend(self, request: Request, **path: Any) -> Response:
        """Add a wave of new seats, with more pairs or more raters. Nothing that exists changes."""
        job = jobs.start_job(self.study, models.Job.Kind.EXTEND, **self.body(Extension))
        return self.reply(JobSerializer, job, 202)

    @extend_schema(request=None, responses={201: PreviewSerializer})
    def preview(self, request: Request, **path: Any) -> Response:
        """Get a link that shows what annotators see, and stores nothing."""
        return Response({"link": public_link("annotate:sitting", seats.start_preview(self.study))}, 201)

    @extend_schema(request=None, responses=StudySerializer)
    def open(self, request: Request, **path: Any) -> Response:
        """Admit annotators, or resume a paused study."""
        lifecycle.open_study(self.study)
        return self.retrieve(request)

    @extend_schema(request=None, responses=StudySerializer)
    def close(self, request: Request, **path: Any) -> Response:
        """Admit nobody new. Whoever has started may finish."""
        lifecycle.close_study(self.study)
        return self.retrieve(request)

    @extend_schema(request=None, responses=StudySerializer)
    def replace_link(self, request: Request, **path: Any) -> Response:
        """Replace a leaked link. The old one admits nobody, and whoever has started may finish."""
        recruiting.replace_link(self.study)
        return self.retrieve(request)

    @extend_schema(request=StudyName, responses={201: StudySerializer})
    def clone(self, request: Request, **path: Any) -> Response:
        """Copy the files, settings and pairs to a draft of your own."""
        return self.reply(
            StudySerializer, lifecycle.clone_apart(self.study, self.body(StudyName)["name"], self.user), 201
        )
