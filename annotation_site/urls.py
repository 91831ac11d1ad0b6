from django.urls import include, path

urlpatterns = [
    path("", include("annotation_site.annotate.urls")),
    path("api/v1/", include("annotation_site.api.urls")),
    path("", include("annotation_site.console.urls")),
]
