"""What programs may rely on. Run as a script, it prints the surface of the importable code.

Each line is a subject and its parts, such as a command and its flags.
"""

import importlib
import inspect
import os
import pkgutil
import re
from pathlib import Path

import django
from django.urls import URLResolver, get_resolver

import blotto
import contest
import engine
from contest.cli.main import COMMANDS, cli


def describe():
    lines = [*routes(get_resolver()), *operations(), *commands(), *settings(), *python_names()]
    return "".join(sorted({" ".join([f"{subject}:", *parts]) + "\n" for subject, parts in lines}))


def missing(released, current):
    """The subjects and parts of one description that the other lacks."""
    now = _parse(current)
    lost = []
    for subject, parts in _parse(released).items():
        if subject not in now:
            lost.append(subject)
        elif gone := parts - now[subject]:
            lost.append(f"{subject}: {' '.join(sorted(gone))}")
    return lost


def _parse(description):
    lines = (re.split(r":(?: |$)", line, maxsplit=1) for line in description.splitlines())
    return {subject: set(parts.split()) for subject, parts in lines}


def routes(resolver, prefix="/"):
    for route in resolver.url_patterns:
        # A parameter's name is not part of the address.
        path = prefix + re.sub(r"<(\w+:)?\w+>", r"<>", str(route.pattern))
        if isinstance(route, URLResolver) and path != "/admin/":
            yield from routes(route, path)
        else:
            yield f"route {path}", []


def operations():
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)
    components = schema["components"]["schemas"]
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            subject = f"api {operation['operationId']}"
            tags = [f"tag={tag}" for tag in operation["tags"]]
            query = [f"?{p['name']}" for p in operation.get("parameters", []) if p["in"] != "path"]
            yield subject, [method.upper(), path, *tags, *query]
            bodies = {"request": operation.get("requestBody"), **operation["responses"]}
            for name, body in bodies.items():
                # Errors are alike everywhere, so only successes are listed.
                if body and not name.startswith(("4", "5")):
                    content = body.get("content", {})
                    keys = {k for c in content.values() for k in _keys(c["schema"], components)}
                    yield f"{subject} {name}", [*sorted(content), *sorted(keys)]
    errors = {
        key
        for methods in schema["paths"].values()
        for operation in methods.values()
        for status, body in operation["responses"].items()
        if status.startswith(("4", "5"))
        for content in body.get("content", {}).values()
        for key in _keys(content["schema"], components)
    }
    yield "api errors", sorted(errors)


def _keys(schema, components, prefix=""):
    """Every key of a JSON schema, with nested ones written as `outer.inner`."""
    if "$ref" in schema:
        schema = components[schema["$ref"].rpartition("/")[2]]
    for name, inner in schema.get("properties", {}).items():
        yield prefix + name
        yield from _keys(inner, components, f"{prefix}{name}.")
    choices = [inner for word in ("allOf", "anyOf", "oneOf") for inner in schema.get(word, [])]
    for inner in filter(None, [schema.get("items"), *choices]):
        yield from _keys(inner, components, prefix)


def commands():
    named = {f"blotto {name}": cli.get_command(None, name) for name in COMMANDS}
    for name, command in {"blotto": cli, **named}.items():
        parts = []
        for param in command.params:
            parts += param.opts + param.secondary_opts
            parts += [f"{param.opts[0]}={choice}" for choice in getattr(param.type, "choices", [])]
        yield f"command {name}", parts


def settings():
    reading = r'(?:env\.\w+\(|environ\.get\(|getenv\(|environ\[)\s*"(BLOTTO_\w+|[A-Z_]+_URL)"'
    for source in Path(contest.__file__).parent.rglob("*.py"):
        for name in re.findall(reading, source.read_text(encoding="utf-8")):
            yield f"setting {name}", []


def python_names():
    for name in blotto.__all__:
        yield from _definition(f"python blotto.{name}", getattr(blotto, name))
    for found in pkgutil.walk_packages(engine.__path__, "engine."):
        if "._" not in found.name:
            module = importlib.import_module(found.name)
            for name in getattr(module, "__all__", []):
                yield from _definition(f"python {found.name}.{name}", getattr(module, name))


def _definition(subject, value):
    is_class = inspect.isclass(value) and value.__module__.startswith(("blotto.", "engine."))
    function = value.__init__ if is_class else value
    has_source = inspect.isfunction(inspect.unwrap(function)) or inspect.ismethod(function)
    # Only the library makes its results, so their constructors are private.
    is_result = is_class and value.__module__.startswith("blotto.")
    yield subject, list(_parameters(value)) if has_source and not is_result else []
    if is_class:
        bases = [
            base for base in value.__mro__ if base.__module__.startswith(("blotto.", "engine."))
        ]
        members = {name for base in bases for name in [*vars(base), *inspect.get_annotations(base)]}
        public = sorted(name for name in members if not name.startswith("_"))
        yield f"{subject} members", public
        for name in public:
            if inspect.isroutine(method := getattr(value, name, None)):
                yield from _definition(f"{subject}.{name}", method)


def _parameters(function):
    """Each as `name`, as `0:name` if it has a position, and as `name=1` if it has a default."""
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        yield name
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            yield f"{position}:{name}"
        if (default := parameter.default) is not parameter.empty:
            is_literal = isinstance(default, int | float | str | tuple | None)
            yield f"{name}={repr(default).replace(' ', '') if is_literal else '...'}"


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "contest.settings")
    django.setup()
    print(describe(), end="")
