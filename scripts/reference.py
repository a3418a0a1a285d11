"""The API and command references, from docstrings and from `--help`."""

import importlib
import inspect
import pkgutil
import re
import textwrap
from functools import cached_property

import click

import posterity as po
from posterity import api
from posterity.api.result import Result
from posterity.cli import main
from posterity.distributions.base import Distribution

NOTICE = "<!-- Written by `python -m scripts`. To change it, edit the source. -->"
SECTION = re.compile(r"^(\w+):\n((?:(?: {4}.*)?\n)+)", re.MULTILINE)


def generated_pages():
    pages = {"api.md": api_page(), "commands.md": command_page()}
    return {name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in pages.items()}


def command_page():
    yield "# Command reference"
    yield (
        "Each flag is the Python keyword of the same name. The exit status is 0 for an answer, 2 "
        "for bad\ninput, 1 if the stated accuracy could not be reached, and 130 after Ctrl-C."
    )
    yield from helps(main, "posterity", None)


def helps(command, name, parent):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for verb in command.list_commands(context):
            yield from helps(command.get_command(context, verb), verb, context)


def api_page():
    public = {f"po.{name}": getattr(po, name) for name in sorted(po.__all__) if name != "bf"}
    public |= {f"po.bf.{name}": getattr(po.bf, name) for name in po.bf.__all__}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    yield "# API reference\n\n`import posterity as po`. Examples leave out the prefix."
    yield "[Functions](#functions) · [Results](#results) · [Classes](#classes)"
    yield "## Functions"
    for name, value in public.items():
        if name not in classes:
            yield from entry(name, value)
    yield "## Results\n\nFunctions return these. Each has the members of those that it extends."
    results = result_classes()
    for kind in results:
        yield from class_entry(kind.__name__, kind, results)
    yield "## Classes"
    parents = {parent for kind in classes.values() for parent in kind.__mro__[1:]}
    bases = [Distribution, *sorted(filter(is_joint_base, parents), key=lambda kind: kind.__name__)]
    for name, kind in ({kind.__name__: kind for kind in bases} | classes).items():
        yield from class_entry(name, kind, [*bases, *classes.values()])


def is_joint_base(kind):
    return kind.__module__ == "posterity.distributions.joint"


def result_classes():
    for module in pkgutil.walk_packages(api.__path__, f"{api.__name__}."):
        importlib.import_module(module.name)

    def family(kind):
        children = [c for c in kind.__subclasses__() if c.__module__.startswith("posterity.")]
        yield kind
        for child in sorted(children, key=lambda child: child.__name__):
            yield from family(child)

    return [kind for kind in dict.fromkeys(family(Result)) if not kind.__name__.startswith("_")]


def entry(name, value):
    yield f"### `{name}`"
    if name.startswith("po.") and not (inspect.isclass(value) and issubclass(value, Exception)):
        call = textwrap.fill(name + parameters(value), 96, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    text = inspect.cleandoc(value.__doc__ or "") + "\n"
    if not name.startswith("po."):  # users never construct it
        text = SECTION.sub(lambda found: "" if found[1] == "Args" else found[0], text)
    yield SECTION.sub(section, text.replace("``", "`")).strip()


def class_entry(name, kind, documented):
    yield from entry(name, kind)
    parent = next((base for base in kind.__mro__[1:] if base in documented), object)
    if parent is not object:
        yield f"It extends `{parent.__name__}`."
    rows = list(members(kind, parent))
    if rows:
        yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def members(kind, parent):
    for name in sorted(set(dir(kind)) - set(dir(parent))):
        member = inspect.getattr_static(kind, name)
        is_value = isinstance(member, property | cached_property)
        if name[0] != "_" and (is_value or inspect.isfunction(member)):
            call = name if is_value else name + parameters(member)
            summary = (inspect.getdoc(getattr(kind, name)) or "").split("\n\n")[0]
            yield row(call, summary)


def parameters(function):
    """The signature without types, which say little where a keyword takes a name or values."""
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(bare))


def section(found):
    title, body = found[1], textwrap.dedent(found[2]).strip()
    if title in ("Args", "Attributes"):
        items = re.findall(r"^(?!_)([*\w, ]+): (.*(?:\n .*)*)", body, re.MULTILINE)
        if not items:
            return ""
        heading = "Argument" if title == "Args" else "Attribute"
        return "\n".join([f"| {heading} | Meaning |\n|---|---|", *(row(*i) for i in items), "\n"])
    if title == "Example":  # the tests run these as doctests
        return f"```text\n{body}\n```\n\n"
    return f"{title}: {body}\n\n"


def row(name, meaning):
    meaning = " ".join(meaning.split()).replace("``", "`").replace("|", r"\|")
    return f"| `{name}` | {meaning} |"
