"""Flags made from the settings' fields, so that each name, default and help is stated once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from streamnb.settings import Settings, load_settings
from streamnb.settings.fields import Flag, table_of

Command = Callable[..., None]


def with_settings(*wanted: type[BaseModel] | str) -> Callable[[Command], Command]:
    """Give a command `--config` and a flag for each wanted field, or each field of a wanted class.

    The command's parameter `settings` receives the result. Its other parameters go to Typer.
    """
    names = dict.fromkeys(["config"])
    for group in wanted:
        names |= dict.fromkeys([group] if isinstance(group, str) else group.model_fields)
    fields = {name: Settings.model_fields[name] for name in names}

    def decorate(function: Command) -> Command:
        def command(**given: Any) -> None:
            flags = {f.alias or name: _value(f, given.pop(name)) for name, f in fields.items()}
            settings = load_settings(**{k: v for k, v in flags.items() if v is not None})
            function(settings=settings, **given)

        own = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [p for p in own if p.name != "settings"]
        parameters += [_parameter(name, field) for name, field in fields.items()]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        command.__doc__ = function.__doc__
        return command

    return decorate


def _value(field: FieldInfo, given: Any) -> Any:
    """Repeats of a flag that lists names add up."""
    return ",".join(given) if given and get_origin(field.annotation) is tuple else given


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """An option that passes text on untouched: the settings check it, wherever it came from."""
    flag = next((item for item in field.metadata if isinstance(item, Flag)), Flag())
    long = (field.alias or name).replace("_", "-")
    declarations = [f"--{long}", *([flag.short] if flag.short else [])]
    kind: Any = str | None
    summary = field.description or ""
    if field.annotation is bool:
        kind, declarations[0] = bool | None, f"--{long}/--no-{long}"
    elif get_origin(field.annotation) is tuple or table_of(field):
        kind = list[str] | None
    elif isinstance(field.default, str | int | float):
        summary += f"  [default: {field.default}]"
    option = typer.Option(
        *declarations, help=summary, metavar=flag.metavar or _metavar(field), show_default=False
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _metavar(field: FieldInfo) -> str | None:
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            return "|".join(get_args(kind))
        if kind in (int, float):
            return "N"
    return None
