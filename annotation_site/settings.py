"""Django's settings. All that differs between instances comes from `environment`."""

from pathlib import Path
from typing import Any

import dj_database_url
from django.http.request import split_domain_port

from annotation_site.hosting import environment

SITE = Path(__file__).parent
PUBLIC_URL = environment.public_url()
ONLY_THIS_COMPUTER = environment.is_loopback(PUBLIC_URL.hostname)
DATA_FOLDER = environment.data_folder()

DEBUG = False
SECRET_KEY = environment.secret_key()
ROOT_URLCONF = "annotation_site.urls"
USE_I18N = False
TIME_ZONE = "UTC"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "rest_framework.authtoken",
    "annotation_site.studies",
    "annotation_site.annotate",
    "annotation_site.console",
    "annotation_site.api",
]
MIDDLEWARE = [
    "annotation_site.web.proxy.public_address",
    "django.middleware.security.SecurityMiddleware",
    "annotation_site.web.middleware.static_files",
    "annotation_site.web.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [SITE / "web/jinja2"],
        "APP_DIRS": True,
        "OPTIONS": {"environment": "annotation_site.web.templating.environment"},
    },
]

FILE_UPLOAD_HANDLERS = ["annotation_site.web.uploads.LimitedUploadHandler"]

# Researchers' accounts
LOGIN_URL = "console:sign_in"
CSRF_FAILURE_VIEW = "annotation_site.web.error_pages.csrf_failure"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("MinimumLength", "CommonPassword")
]

# The database
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASE: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": environment.sqlite_file()}
if environment.database_url():
    DATABASE = dict(dj_database_url.parse(environment.database_url()))
if DATABASE["ENGINE"].endswith("sqlite3"):
    DATABASE["CONN_MAX_AGE"] = None
    DATABASE["OPTIONS"] = {
        # Taking the write lock at BEGIN makes writers queue instead of failing halfway.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # An answer is on disk before the next pair appears, and an erased one is overwritten.
        # Without fullfsync, macOS leaves a synced write in the drive's cache.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; "
        "PRAGMA secure_delete=ON",
    }
else:
    DATABASE["CONN_HEALTH_CHECKS"] = True
    DATABASE.setdefault("OPTIONS", {})["pool"] = {
        "min_size": 1,
        "max_size": 10,
        "timeout": 10,
        "reconnect_timeout": 2,  # Then the next request tries afresh, in place of ever longer pauses.
    }
DATABASES = {"default": DATABASE}
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}

# All that follows from the public address
ALLOWED_HOSTS = [split_domain_port(PUBLIC_URL.netloc)[0], "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc}"]
FORCE_SCRIPT_NAME = PUBLIC_URL.path or None
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{PUBLIC_URL.path}/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.scheme == "https"
SECURE_HSTS_SECONDS = 24 * 3600 if SECURE_SSL_REDIRECT else 0
# These two ask for HSTS on every subdomain and for preloading, which is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

STATIC_URL = f"{PUBLIC_URL.path}/static/"
STATICFILES_DIRS = [SITE.parent / "analysis/markdown/static"]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "annotation_site.api.parsing.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotation_site.api.parsing.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "annotation_site.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "annotation_site.api.errors.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "pairjury API",
    "DESCRIPTION": "Under Authorize, enter `Token`, a space, and what `pairjury user token NAME` prints.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # Which the settings' pydantic models need.
    "SERVERS": [{"url": PUBLIC_URL.path or "/"}],
    "PARSER_WHITELIST": ["annotation_site.api.parsing.JSONParser"],
    "COMPONENT_SPLIT_REQUEST": True,  # Makes files binary in a request.
    "SORT_OPERATIONS": False,
    # Each enum stays where it is used, without a name or a second listing.
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacted": {"()": "annotation_site.hosting.logs.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted", "level": "ERROR"}},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
    "root": {"handlers": ["stderr"]},
}
