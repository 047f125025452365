from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """Somebody with an account: an entrant, an organiser or the site's operator."""
