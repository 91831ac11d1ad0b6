from django.urls import path

from annotation_site.annotate import entry, side_actions, sitting

app_name = "annotate"
urlpatterns = [
    path("a/<slug:token>/", sitting.sitting, name="sitting"),
    path("a/<slug:token>/previous/", side_actions.previous, name="previous"),
    path("a/<slug:token>/report/", side_actions.report, name="report"),
    path("a/<slug:token>/comment/", side_actions.comment, name="comment"),
    path("a/<slug:token>/withdraw/", side_actions.withdraw, name="withdraw"),
    path("s/<slug:secret>/", entry.welcome, name="welcome"),
    path("s/<slug:secret>/decline/", entry.decline, name="decline"),
    path("a/<slug:token>", entry.add_slash),
    path("s/<slug:secret>", entry.add_slash),
    path("a/<path:rest>", entry.garbled),
    path("s/<path:rest>", entry.garbled),
]
