from django.urls import URLPattern, include, path, re_path

from annotation_site.api import pages
from annotation_site.api.base import Resource
from annotation_site.api.resources.annotators import Annotators, Decisions
from annotation_site.api.resources.collaborators import CollaboratorLinks, Collaborators
from annotation_site.api.resources.exports import Exports
from annotation_site.api.resources.jobs import Jobs
from annotation_site.api.resources.judges import Judges
from annotation_site.api.resources.pairs import Pairs
from annotation_site.api.resources.ratings import RatingRows
from annotation_site.api.resources.readings import Readings
from annotation_site.api.resources.recruiting import Invitations, Payments
from annotation_site.api.resources.reports import Reports
from annotation_site.api.resources.scores import Scores
from annotation_site.api.resources.settings import Settings
from annotation_site.api.resources.studies import Studies
from annotation_site.api.resources.uploads import Columns, Uploads


def route(pattern: str, name: str, resource: type[Resource], **actions: str) -> URLPattern:
    return path(pattern, resource.as_view({**actions}), name=name)


in_a_study = [
    route("", "study", Studies, get="retrieve", delete="destroy"),
    route("build/", "build", Studies, post="build"),
    route("extend/", "extend", Studies, post="extend"),
    route("preview/", "preview", Studies, post="preview"),
    route("open/", "open", Studies, post="open"),
    route("close/", "close", Studies, post="close"),
    route("replace-link/", "replace-link", Studies, post="replace_link"),
    route("clone/", "clone", Studies, post="clone"),
    route("settings/", "settings", Settings, get="retrieve", put="update", patch="partial_update"),
    route("study.toml", "toml", Settings, get="toml"),
    route("collaborators/", "collaborators", Collaborators, get="list", post="create"),
    route("collaborators/<str:username>/", "collaborator", Collaborators, delete="destroy"),
    route("collaborator-links/", "collaborator-links", CollaboratorLinks, get="list", post="create"),
    route("collaborator-links/<int:link>/", "collaborator-link", CollaboratorLinks, delete="destroy"),
    route("uploads/", "uploads", Uploads, get="list", post="create"),
    route("uploads/<int:upload>/", "upload", Uploads, patch="partial_update", delete="destroy"),
    route("reading/", "reading", Readings, get="retrieve", post="settle"),
    route("columns/", "columns", Columns, get="retrieve", put="update"),
    route("pairs/", "pairs", Pairs, get="list"),
    # The researcher's own pair ids may hold slashes, so the actions come first.
    route("pairs/<path:pair>/swap/", "swap", Pairs, post="swap"),
    route("pairs/<path:pair>/drop/", "drop", Pairs, post="drop"),
    route("pairs/<path:pair>/leave-out/", "leave-out", Pairs, post="leave_out"),
    route("pairs/<path:pair>/restore/", "restore", Pairs, post="restore"),
    route("pairs/<path:pair>/", "pair", Pairs, get="retrieve"),
    route("scores/", "scores", Scores, get="list", post="create"),
    route("scores/<path:metric>/", "metric", Scores, delete="destroy"),
    route("rescore/", "rescore", Scores, post="rescore"),
    route("judges/", "judges", Judges, get="retrieve", post="create"),
    route("judges/<path:judge>/", "judge", Judges, delete="destroy"),
    route("invitations/", "invitations", Invitations, get="list", post="create"),
    route("invitations/<int:invitation>/", "invitation", Invitations, delete="destroy"),
    route("exclusions/", "exclusions", Annotators, post="exclude_several"),
    route("annotators/", "annotators", Annotators, get="list"),
    route("annotators/<str:annotator>/", "annotator", Annotators, get="retrieve"),
    route("annotators/<str:annotator>/exclude/", "exclude", Annotators, post="exclude"),
    route("annotators/<str:annotator>/reinstate/", "reinstate", Annotators, post="reinstate"),
    route("annotators/<str:annotator>/erase/", "erase", Annotators, post="erase"),
    route("decisions/", "decisions", Decisions, get="list"),
    route("payments/", "payments", Payments, get="retrieve"),
    route("payments/allow-list.txt", "allow-list", Payments, get="allow_list"),
    route("payments/approvals.txt", "approvals", Payments, get="approvals"),
    route("payments/bonuses.txt", "bonuses", Payments, get="bonuses"),
    route("ratings/", "ratings", RatingRows, get="list"),
    route("exports/ratings.csv", "ratings-csv", Exports, get="ratings"),
    route("exports/bundle.zip", "bundle", Exports, get="bundle"),
    route("exports/workbook.xlsx", "workbook", Exports, get="workbook"),
    route("reports/", "reports", Reports, get="list", post="create"),
    route("reports/<int:report>/", "report", Reports, get="retrieve"),
    route("reports/<int:report>/report.html", "report-html", Reports, get="html"),
    route("reports/<int:report>/report.zip", "report-zip", Reports, get="archive"),
    route("jobs/", "jobs", Jobs, get="list"),
    route("jobs/<int:job>/", "job", Jobs, get="retrieve"),
    route("jobs/<int:job>/retry/", "retry", Jobs, post="retry"),
]

app_name = "api"
urlpatterns = [
    route("v1/studies/", "studies", Studies, get="list", post="create"),
    route("v1/imports/", "imports", Studies, post="import_ratings"),
    path("v1/studies/<slug:study>/", include(in_a_study)),
    path("v1/schema/", pages.Schema.as_view(), name="schema"),
    path("v1/docs/", pages.docs, name="docs"),
    re_path("", pages.unknown, name="unknown"),
]
