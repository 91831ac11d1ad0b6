from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save


class StudiesConfig(AppConfig):
    name = "annotation_site.studies"

    def ready(self) -> None:
        from annotation_site.studies.services.accounts.access import adopt_unowned_studies

        post_save.connect(adopt_unowned_studies, sender=settings.AUTH_USER_MODEL)
