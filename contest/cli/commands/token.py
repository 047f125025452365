from datetime import UTC, datetime, timedelta

import click

from contest.cli.site import require_migrated, site, user_named


@click.command()
@click.argument("username")
@click.option("--name", default="", help="What the token is for.")
@click.option("--days", type=click.IntRange(1, 36_500), help="Let it expire after so many days.")
def command(username: str, name: str, days: int | None) -> None:
    """Print a new API token for a user."""
    with site():
        from contest.domain.accounts.tokens import issue_token

        require_migrated()
        expires_at = datetime.now(UTC) + timedelta(days=days) if days else None
        click.echo(issue_token(user_named(username), name=name, expires_at=expires_at))
