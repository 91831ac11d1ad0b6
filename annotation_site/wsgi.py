from django.core.wsgi import get_wsgi_application

from annotation_site.hosting.instance import start_django

start_django()
application = get_wsgi_application()
