"""`pairjury user`: researchers' accounts."""

from typing import Annotated

import typer

from annotation_site.cli.instance import Data
from annotation_site.hosting.instance import open_instance

app = typer.Typer(help="Add researchers' accounts, and let them in.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
NoPassword = Annotated[
    bool, typer.Option("--no-password", help="Ask for none. The account is reached by token or link.")
]


@app.command()
def add(name: Name, no_password: NoPassword = False, data: Data = None) -> None:
    """Make an account, asking for its password.

    \b
    Examples:
      pairjury user add ada
      pairjury user add notebook --no-password
    """
    password = None
    if not no_password:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    open_instance(create=True)
    from annotation_site.studies.services.accounts.users import add_user

    add_user(name, password)
    typer.echo(f"Added the account {name}.")


@app.command()
def token(
    name: Name,
    new: Annotated[bool, typer.Option("--new", help="Replace the token. The old one stops working.")] = False,
    data: Data = None,
) -> None:
    """Print an account's API token, and nothing else.

    \b
    Example:
      curl -H "Authorization: Token $(pairjury user token ada)" http://127.0.0.1:8000/api/v1/studies/
    """
    open_instance()
    from annotation_site.studies.services.accounts import access, users

    user = access.find_user(name)
    typer.echo(users.replace_api_token(user) if new else users.api_token(user))


@app.command()
def link(name: Name, data: Data = None) -> None:
    """Print a link that signs in to an account and sets its password. It works once, within a day.

    \b
    Example, for a forgotten password:
      pairjury user link ada
    """
    open_instance()
    from annotation_site.studies.services.accounts import access, users
    from annotation_site.web.links import sign_in_link

    typer.echo(sign_in_link(users.sign_in_secret(access.find_user(name))))
