from django.urls import include, path

urlpatterns = [
    path("", include("annotation_site.annotate.urls")),
    path("api/", include("annotation_site.api.urls")),
    path("", include("annotation_site.console.urls")),
]

handler400 = "annotation_site.web.error_pages.bad_request"
handler403 = "annotation_site.web.error_pages.forbidden"
handler404 = "annotation_site.web.error_pages.not_found"
handler500 = "annotation_site.web.error_pages.server_error"
