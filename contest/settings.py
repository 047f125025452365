"""Settings, read from the environment. docs/settings.md describes every variable."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from contest.datadir import ensure_data_dir, stored_secret_key

django_stubs_ext.monkeypatch()

# Any variable may instead be given as NAME_FILE, the path of a file that holds its value.
env = environ.FileAwareEnv()

DATA_DIR: Path = ensure_data_dir()
DEBUG: bool = env.bool("BLOTTO_DEBUG", default=False)
SECRET_KEY: str = env.str("BLOTTO_SECRET_KEY", default="").strip() or stored_secret_key()

# --- Address

SITE_URL: str = env.str("BLOTTO_URL", default="").rstrip("/")
ALLOWED_HOSTS: list[str] = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [urlsplit(SITE_URL).hostname]),
    *env.list("BLOTTO_ALLOWED_HOSTS", default=[]),
]
CSRF_TRUSTED_ORIGINS: list[str] = [SITE_URL] if SITE_URL else []
ALLAUTH_TRUSTED_PROXY_COUNT: int = env.int("BLOTTO_PROXY_COUNT", default=0)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https://")
WEB_PROCESSES: int = env.int("BLOTTO_WEB_PROCESSES", default=2)

# --- Storage

SQLITE_OPTIONS = {
    # Without IMMEDIATE, a transaction that reads and then writes fails at once under contention.
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}


def _database() -> dict[str, Any]:
    url = env.str("DATABASE_URL", default="").strip()
    database: dict[str, Any] = (
        env.db_url_config(url)
        if url
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "blotto.sqlite3"}
    )
    defaults = SQLITE_OPTIONS if "sqlite" in database["ENGINE"] else {"connect_timeout": 5}
    database["OPTIONS"] = defaults | database.get("OPTIONS", {})
    return database | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that every process counts the same sign-in attempts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "contest_cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}

# --- Background work

EMBEDDED_BROKER = "memory://localhost/"
BROKER_URL: str = env.str("CELERY_BROKER_URL", default="").strip() or EMBEDDED_BROKER
JOB_LEASE_SECONDS: float = env.float("BLOTTO_JOB_LEASE_SECONDS", default=30)
ENGINE_THREADS: int | None = env.int("BLOTTO_THREADS", default=0) or None

# --- Mail

MAIL_IS_SET_UP = bool(env.str("EMAIL_URL", default=""))
vars().update(env.email_url_config(env.str("EMAIL_URL", default="").strip() or "dummymail://"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL: str = env.str("BLOTTO_MAIL_FROM", default="blotto@localhost")

# --- Django

INSTALLED_APPS = [
    "contest",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "contest.web.middleware.RefusalMiddleware",
]
ROOT_URLCONF = "contest.urls"
WSGI_APPLICATION = "contest.wsgi.application"
FORM_RENDERER = "contest.web.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "contest.web.context.site",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "contest.templatetags.blotto",
            ],
        },
    }
]
LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"

# Served straight from the installed packages, so that there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "contest.logs.RedactingFormatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "contest": {"level": env.str("BLOTTO_LOG_LEVEL", default="INFO").upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

# --- Accounts

AUTH_USER_MODEL = "contest.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Blotto Arena] "
ACCOUNT_USERNAME_BLACKLIST = ["admin"]
# A whole lecture hall shares one address, so guessing is limited per account first.
ACCOUNT_RATE_LIMITS = {
    "signup": "600/10m/ip",
    "login": "1200/10m/ip",
    "login_failed": "600/10m/ip,5/5m/key",
}
ACCOUNT_ADAPTER = "contest.web.accounts.AccountAdapter"

ANYONE_MAY_HOST: bool = env.bool("BLOTTO_ANYONE_MAY_HOST", default=True)
RATE_LIMIT_SCALE: float = env.float("BLOTTO_RATE_LIMIT_SCALE", default=1)

OIDC_URL: str = env.str("BLOTTO_OIDC_URL", default="")
if OIDC_URL:
    _provider = {
        "provider_id": "sso",
        "name": env.str("BLOTTO_OIDC_NAME", default="single sign-on"),
        "client_id": env.str("BLOTTO_OIDC_CLIENT_ID"),
        "secret": env.str("BLOTTO_OIDC_CLIENT_SECRET").strip(),
        "settings": {"server_url": OIDC_URL, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
    # The sign-in form redirects to the provider, and onward to hosts that only it knows.
    del CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"]

# --- API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "contest.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_PARSER_CLASSES": [
        "contest.api.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "contest.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "contest.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
REST_KNOX = {"TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Blotto Arena",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "RoundState": "contest.models.State",
        "JobState": "contest.models.JobState",
    },
}
