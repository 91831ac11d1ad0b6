from django.urls import path

from annotation_site.console import results

app_name = "console"
urlpatterns = [
    path("enter/<slug:secret>/", results.rehearsal_report, name="enter"),
    path("rehearsal/<slug:secret>/", results.rehearsal_report, name="rehearsal_report"),
]
