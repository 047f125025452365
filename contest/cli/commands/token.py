import click

from contest.cli.site import require_migrated, site, user_named


@click.command()
@click.argument("username")
def command(username: str) -> None:
    """Print a new API token for a user."""
    with site():
        from contest.domain.accounts.tokens import issue_token

        require_migrated()
        click.echo(issue_token(user_named(username)))
