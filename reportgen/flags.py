"""The options as Click's parameters, and their `--help` under headings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo


class Flag(click.Option):
    """One option. Its value arrives as text, and is checked together with the settings file's."""

    def __init__(self, name: str, field: "FieldInfo") -> None:
        from reportgen.options import flag

        assert isinstance(field.json_schema_extra, dict)
        self.heading = str(field.json_schema_extra["heading"])
        spelling = flag(name)
        if field.annotation in (bool, bool | None):
            if not name.startswith("no_"):
                spelling += "/" + flag(f"no_{name}")
            # None, so that a flag which is not given leaves the settings file's value alone.
            super().__init__([spelling], is_flag=True, default=None, help=field.description)
        elif _is_repeatable(field):
            super().__init__([spelling], multiple=True, metavar=field.title, help=f"{field.description} Repeatable.")
        else:
            super().__init__([spelling], metavar=field.title, help=field.description)


def _is_repeatable(field: "FieldInfo") -> bool:
    takes_many = any(get_origin(kind) is tuple for kind in (field.annotation, *get_args(field.annotation)))
    takes_commas = "," in (field.title or "")
    return takes_many and not takes_commas


_WANTS_ALL = "reportgen.help_all"


def _show_all_help(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
    if is_given and not context.resilient_parsing:
        context.meta[_WANTS_ALL] = True
        click.echo(context.get_help())
        context.exit()


class CommandWithFlags(click.Command):
    """A command with a flag for each option of the class in settings.py that `flags_of` names, or for `only` some.

    The class is named, not passed: importing it would double the time of `reportgen --help`. Given `main` options,
    `--help` shows those alone, and `--help-all` every one.
    """

    def __init__(
        self,
        *arguments: Any,
        flags_of: str,
        only: Sequence[str] | Literal["reading"] = (),
        main: Sequence[str] = (),
        **settings: Any,
    ) -> None:
        super().__init__(*arguments, **settings)
        self._flags_of, self._only, self._main = flags_of, only, main
        if main:
            self.params.append(
                click.Option(
                    ["--help-all"],
                    is_flag=True,
                    is_eager=True,
                    expose_value=False,
                    callback=_show_all_help,
                    help="Show every option, and exit.",
                )
            )

    @cached_property
    def flags(self) -> list[Flag]:
        from reportgen import settings

        fields = getattr(settings, self._flags_of).model_fields
        names = settings.Options.of_reading() if self._only == "reading" else self._only or fields
        return [Flag(name, fields[name]) for name in names if fields[name].description]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *self.flags]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from reportgen.options import HEADINGS

        if self._main and not ctx.meta.get(_WANTS_ALL):
            flags = {each.name: each for each in self.flags}
            own = [each for each in super().get_params(ctx) if isinstance(each, click.Option)]
            shown = [own[0], *(flags[name] for name in self._main), *own[1:]]
            with formatter.section("Options"):
                formatter.write_dl([line for each in shown if (line := each.get_help_record(ctx))])
            return
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in ("Options", *HEADINGS)}
        for parameter in self.get_params(ctx):
            heading = parameter.heading if isinstance(parameter, Flag) else "Options"
            if isinstance(parameter, click.Option) and (line := parameter.get_help_record(ctx)):
                sections[heading].append(line)
        for heading, lines in sections.items():
            if lines:
                with formatter.section(heading):
                    formatter.write_dl(lines)


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that the user typed."""
    return {name: value for name, value in flags.items() if value not in (None, ())}


def beyond_reading(flags: Mapping[str, Any]) -> list[str]:
    """The flags that the user typed, other than the reading options, as a shell would take them."""
    from reportgen.read.commands import flags_of
    from reportgen.settings import Options

    others = {name: value for name, value in given(flags).items() if name not in Options.of_reading()}
    return list(flags_of(others))
