"""Settings, read from the environment. docs/operators/settings.md describes every variable."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from contest.config import environment as env
from contest.config.data_dir import ensure_data_dir, stored_secret_key

django_stubs_ext.monkeypatch()

DATA_DIR: Path = ensure_data_dir()
DEBUG = env.flag("BLOTTO_DEBUG", False)
SECRET_KEY_IS_GIVEN = bool(env.text("BLOTTO_SECRET_KEY"))
SECRET_KEY = env.text("BLOTTO_SECRET_KEY") or stored_secret_key()

# --- Address

SITE_NAME = " ".join(env.text("BLOTTO_SITE_NAME").split()) or "Blotto Arena"
SITE_URL = env.origin("BLOTTO_URL")
IN_PRODUCTION = SITE_URL.startswith("https://")
ALLOWED_HOSTS: list[str] = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [split_domain_port(urlsplit(SITE_URL).netloc)[0]]),
    *env.text("BLOTTO_ALLOWED_HOSTS").replace(",", " ").split(),
]
CSRF_TRUSTED_ORIGINS: list[str] = [SITE_URL] if SITE_URL else []
# `blotto serve` replaces it with the computer's network address, if it listens there.
ROOM_URL = SITE_URL
PROXY_COUNT = env.integer("BLOTTO_PROXY_COUNT", 0, 0, 10)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXY_COUNT else None
WEB_PROCESSES = env.integer("BLOTTO_WEB_PROCESSES", 2, 1, 64)
METRICS_TOKEN = env.text("BLOTTO_METRICS_TOKEN")

# A private link is a page's address, which no other site may learn.
SECURE_REFERRER_POLICY = "same-origin"
CSRF_COOKIE_HTTPONLY = True
BROWSER_COOKIE_NAME = "browser"
if IN_PRODUCTION:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # With this prefix, a neighbouring subdomain cannot plant the cookie.
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "__Host-sessionid", "__Host-csrftoken"
    BROWSER_COOKIE_NAME = "__Host-browser"
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # HSTS for subdomains, and preloading, bind hosts that are not this site's to decide for.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# --- Storage

SQLITE_OPTIONS = {
    # Without IMMEDIATE, a transaction that reads and then writes fails at once under contention.
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}


def _database() -> dict[str, Any]:
    schemes = ("postgres", "postgresql", "sqlite")
    url = env.url("DATABASE_URL", schemes, "postgres://user:password@host/blotto")
    database: dict[str, Any] = (
        environ.Env.db_url_config(url)
        if url
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "blotto.sqlite3"}
    )
    if database["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured("DATABASE_URL must end with the database's name.")
    defaults = SQLITE_OPTIONS if "sqlite" in database["ENGINE"] else {"connect_timeout": 5}
    database["OPTIONS"] = defaults | database.get("OPTIONS", {})
    return database | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # In the database, so that every process counts the same sign-in attempts.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "contest_cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    # web/caching.py limits each item's size, so this is at most 32 MB in each process.
    "pages": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 256},
    },
}
CACHES_EXPORTS = True

# --- Background work

EMBEDDED_BROKER = "memory://localhost/"
_BROKERS = ("redis", "rediss", "redis+socket", "amqp", "amqps")
BROKER_URL = env.url("CELERY_BROKER_URL", _BROKERS, "redis://host:6379/0") or EMBEDDED_BROKER
WORKER_IN_PARENT = False  # `blotto serve` sets it in its web processes.
JOB_LEASE_SECONDS = env.positive_number("BLOTTO_JOB_LEASE_SECONDS", 30, 86_400)
SHARD_SECONDS = env.positive_number("BLOTTO_SHARD_SECONDS", 10, 86_400)
SOLVER_EFFORT = 1.0  # Scales the time limits of the equilibrium's jobs. Tests turn it down.
ENGINE_THREADS = env.integer("BLOTTO_THREADS", 0, 0, 1024) or None
WEBHOOK_HOSTS = set(env.text("BLOTTO_WEBHOOK_HOSTS").lower().replace(",", " ").split())

# --- Mail

_mail_url = env.url("EMAIL_URL", environ.Env.EMAIL_SCHEMES, "smtp+tls://user:password@host:587")
_mail = environ.Env.email_url_config(env.mail_url(_mail_url) or "dummymail://")
vars().update(_mail)
MAIL_IS_SET_UP = bool(_mail_url)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("BLOTTO_MAIL_FROM", "blotto@localhost")

# --- Django

INSTALLED_APPS = [
    "contest",
    "contest.lms",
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
    "contest.middleware.behind_proxies",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "contest.middleware.log_requests",
    "csp.middleware.CSPMiddleware",
    "contest.api.access.CorsMiddleware",
    "contest.http.language.choose_language",
    "contest.middleware.refuse_for_the_server",
    "contest.middleware.BodyLimitMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "contest.http.browser.remember_browser",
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
        "BACKEND": "contest.http.language.Templates",
        "NAME": "django",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "contest.web.base.site",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
                "contest.templatetags.constants",
                "contest.templatetags.duels",
                "contest.templatetags.games",
                "contest.templatetags.pages",
                "contest.templatetags.results",
                "contest.templatetags.wording",
            ],
        },
    }
]
LANGUAGE_CODE = "en-gb"
LANGUAGES = [
    ("en-gb", "English"),
    ("es", "Español"),
    ("fr", "Français"),
    ("de", "Deutsch"),
    ("pt-br", "Português"),
    ("zh-hans", "简体中文"),
]
LANGUAGE_COOKIE_NAME = "language"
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
ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{SITE_NAME}] "
ACCOUNT_USERNAME_BLACKLIST = ["admin"]
# A whole lecture hall shares one address, so guessing is limited per account first.
ACCOUNT_RATE_LIMITS = {
    "signup": "600/10m/ip",
    "login": "1200/10m/ip",
    "login_failed": "600/10m/ip,5/5m/key",
}
ACCOUNT_ADAPTER = "contest.web.accounts.AccountAdapter"
ACCOUNT_FORMS = {
    "change_password": "contest.web.accounts.ChangePasswordForm",
    "reset_password_from_key": "contest.web.accounts.ResetPasswordForm",
}

ANYONE_MAY_HOST = env.flag("BLOTTO_ANYONE_MAY_HOST", True)
ENTRY_QUOTA = env.integer("BLOTTO_ENTRY_QUOTA", 2_000_000, 0, 999_999_999)
RATE_LIMIT_SCALE = env.positive_number("BLOTTO_RATE_LIMIT_SCALE", 1, 1_000_000)

OIDC_URL = env.url("BLOTTO_OIDC_URL", ("https", "http"), "https://login.example.org")
if OIDC_URL:
    _provider = {
        "provider_id": "sso",
        "name": env.text("BLOTTO_OIDC_NAME", "single sign-on"),
        "client_id": env.required("BLOTTO_OIDC_CLIENT_ID", "BLOTTO_OIDC_URL"),
        "secret": env.required("BLOTTO_OIDC_CLIENT_SECRET", "BLOTTO_OIDC_URL"),
        # allauth appends /.well-known/…, and some issuers end in a slash.
        "settings": {"server_url": OIDC_URL.rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
    SOCIALACCOUNT_ADAPTER = "contest.web.single_sign_on.SocialAccountAdapter"
    MIDDLEWARE.append("contest.web.single_sign_on.ProviderDownMiddleware")
    # The sign-in form redirects to the provider, and onward to hosts that only it knows.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"].append(f"{urlsplit(OIDC_URL).scheme}:")

# --- API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "contest.api.access.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "contest.api.queries.Pages",
    "DEFAULT_SCHEMA_CLASS": "contest.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "contest.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    # Escaped, so that an error can quote any input, even a lone surrogate.
    "UNICODE_JSON": False,
    "URL_FORMAT_OVERRIDE": None,
}
REST_KNOX = {"TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": SITE_NAME,
    "DESCRIPTION": "Run Colonel Blotto contests, enter them and read their results.",
    "VERSION": "1",
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "contest.api.schema.describe_tags",
    ],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "RoundState": "contest.models.State",
        "JobState": "contest.models.JobState",
        "DeliveryState": "contest.models.webhooks.DeliveryState",
    },
}

# --- Logs

_LOG_FORMATTERS = {
    "plain": "contest.config.logs.PlainFormatter",
    "json": "contest.config.logs.JsonFormatter",
}
_log_format = env.choice("BLOTTO_LOG_FORMAT", "json" if IN_PRODUCTION else "plain", _LOG_FORMATTERS)
_log_level = env.choice("BLOTTO_LOG_LEVEL", "info", ("debug", "info", "warning", "error")).upper()
_secrets = [
    SECRET_KEY,
    METRICS_TOKEN,
    env.text("BLOTTO_OIDC_CLIENT_SECRET"),
    str(DATABASES["default"].get("PASSWORD", "")),
    unquote(urlsplit(BROKER_URL).password or ""),
    _mail["EMAIL_HOST_PASSWORD"] or "",
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"site": {"()": _LOG_FORMATTERS[_log_format], "secrets": _secrets}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "site"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "contest": {"level": _log_level},
        # A line for every request would bury what `blotto serve` tells a person at a terminal.
        "contest.requests": {"level": _log_level if _log_format == "json" else "WARNING"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
