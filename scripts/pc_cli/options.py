"""What the subcommands share: the environment's options, and where output goes."""

import ast
import inspect
import secrets
import time
from annotationlib import Format
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

_REPEATABLE = {"tree", "data", "domain-arg"}
_CHOICES = {
    "--name": (str, "The column of the items' names, or `line` to take each whole line as one."),
    "--levels": (str, "The columns of groups, outermost first and separated by commas."),
    "--parent": (str, "The column of each row's parent."),
    "--header/--no-header": (bool, "Whether the first row is a header.  [default: by the file]"),
}
_TASK = {
    "--domain": (
        str,
        "threshold, taxonomy, finite, labels or module:object.  [default: by the options]",
    ),
    "--domain-arg": (str, "NAME=VALUE for your domain's class or function. Repeat it for more."),
    "--tree": (str, "The target taxonomy: a file, or `animals`. Repeat it to draw from several."),
    **_CHOICES,
    "--features": (
        str,
        "A table of the items' features, `animals`, or `names` to use their names' meaning.",
    ),
    "--items": (int, "Leaves of a random target tree.  [default: 32]"),
    "--query-size": (int, "Items in a taxonomy query.  [default: 6]"),
    "--answers": (str, "A finite class as a .npy array of hypotheses x queries x components."),
    "--data": (
        str,
        "Rows to label: digits, iris, wine, breast_cancer, synthetic or a table. Repeat it to draw"
        " from several.",
    ),
    "--label": (str, "The table's column of true labels."),
    "--model": (str, "A scikit-learn classifier as module:object.  [default: the built-in one]"),
    "--components": (int, "Points or rows in a query.  [default: 4 points, 8 rows]"),
    "--mu": (str, "Thresholds: uniform, grid or two-point. A finite class: a .npy of weights."),
    "--target": (
        str,
        "A fixed threshold, a row of the finite class, or module:object.  [default: random]",
    ),
    "--epsilon": (float, "The error to reach.  [default: 0.01 for thresholds, else 0.05]"),
    "--delta": (float, "The chance of failure allowed.  [default: 0.05]"),
    "--error": (str, "Which error epsilon bounds: query or component.  [default: query]"),
    "--expert": (
        str,
        "glaring, subtle, random, a domain's own, or module:object. With several, separated by"
        " commas, each episode draws one.  [default: glaring]",
    ),
    "--slip": (str, "The chance of a random correction, or a range LOW,HIGH.  [default: 0]"),
    "--miss": (str, "The chance of accepting a mistake, or a range LOW,HIGH.  [default: 0]"),
    "--noise": (str, "even, or close for errors that gather on close calls.  [default: even]"),
    "--corrections": (str, "The most that a reply makes: a number, or `all`.  [default: 1]"),
    "--tolerant/--no-tolerant": (
        bool,
        "Weigh replies instead of obeying them.  [default: if the expert can err]",
    ),
    "--miss-bound": (float, "The chance of a miss that the certificate must allow for."),
    "--beta": (str, "Weigh replies by exp(-beta * loss): a number, or `tuned`."),
    "--stop": (str, "oracle, certified, declared or never.  [default: oracle]"),
    "--penalty": (
        float,
        "In rounds, for declaring with too much error.  [default: suits the task]",
    ),
    "--max-rounds": (str, "A number, or `theorem`."),
    "--candidates": (int, "Queries an agent may choose among.  [default: 8]"),
    "--proposals": (str, "random, designed, agent or module:object.  [default: random]"),
    "--observe-details/--no-observe-details": (
        bool,
        "Add the last round and more scores to observations.",
    ),
    "--committee-size": (int, "Hypotheses behind the scores and the central update."),
    "--threads": (int, "Threads for a batch of episodes.  [default: the cores, or 1 with --jobs]"),
}


def task_options[F: Callable[..., Any]](command: F) -> F:
    return _add_options(command, _TASK)


def reading_options[F: Callable[..., Any]](command: F) -> F:
    """Those that say how to read a file."""
    return _add_options(command, _CHOICES)


def _add_options[F: Callable[..., Any]](command: F, options: dict[str, Any]) -> F:
    for flag, (kind, text) in reversed(options.items()):
        details: dict[str, Any] = (
            {"multiple": True} if flag[2:] in _REPEATABLE else {"default": None}
        )
        command = click.option(flag, type=kind, help=text, **details)(command)
    return command


def read_task(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `gym.make`, from those of the command line."""
    from pc_agents.evaluation.roster import load_object

    options = {name: value for name, value in given.items() if value not in (None, ())}
    arguments = dict(map(_argument, options.pop("domain_arg", ())))
    if arguments and ":" not in options.get("domain", ""):
        raise ValueError("--domain-arg needs --domain module:object")
    for name in options.keys() & _REPEATABLE:
        options[name] = _one_or_several(options[name])
    for name in options.keys() & {"max_rounds", "target", "corrections", "beta"}:
        is_object = name == "target" and ":" in options[name]
        options[name] = (load_object if is_object else _number_if_possible)(options[name])
    for name in options.keys() & {"slip", "miss"}:
        options[name] = _one_or_several(map(_number_if_possible, options[name].split(",")))
    if "expert" in options:
        names = [name.strip() for name in options["expert"].split(",")]
        options["expert"] = _one_or_several(load_object(n) if ":" in n else n for n in names)
    for name in options.keys() & {"domain", "proposals", "model"}:
        if ":" in options[name]:
            loaded = load_object(options[name])
            given = arguments if name == "domain" else {}
            is_maker = name != "proposals" and (callable(loaded) or given)
            options[name] = _call(options[name], loaded, given) if is_maker else loaded
    return options


def _argument(text: str) -> tuple[str, Any]:
    """The value is a Python literal, such as 8 or [1, 2], or else text."""
    name, equals, value = text.partition("=")
    if not (equals and name.isidentifier()):
        raise ValueError(f"--domain-arg takes NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value


def _call(name: str, maker: Any, arguments: dict[str, Any]) -> Any:
    try:
        inspect.signature(maker, annotation_format=Format.STRING).bind(**arguments)
    except TypeError as error:
        raise ValueError(f"cannot call {name} with {arguments}: {error}") from None
    return maker(**arguments)


def read_sweep(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Each text is NAME=a,b,c, and each value is read as the option --NAME would read it."""
    over: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        name, flag = name.replace("-", "_"), "--" + name.replace("_", "-")
        kinds = {key.split("/")[0]: kind for key, (kind, _) in _TASK.items()}
        if flag not in kinds or not values or name in (*over, "domain_arg"):
            raise ValueError(
                f"--sweep takes NAME=a,b,c once for each option of the task, not {text!r}"
            )
        parse = click.types.convert_type(kinds[flag])
        try:
            parsed = [parse(value.strip()) for value in values.split(",")]
        except click.BadParameter as error:
            raise ValueError(f"in --sweep {text}, {error.message}") from None
        is_repeatable = name in _REPEATABLE
        over[name] = [read_task({name: [v] if is_repeatable else v})[name] for v in parsed]
    return over


def _one_or_several(values: Iterable[Any]) -> Any:
    first, *others = values
    return [first, *others] if others else first


def _number_if_possible(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def fresh_folder(purpose: str) -> Path:
    """A new folder's name, which runs begun in the same second do not share."""
    return Path("runs", f"{purpose}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")


def announce_compiling() -> None:
    """Say so, once, if a kernel has to be compiled."""
    from pc_gym.jit import cache

    message = "Compiling kernels. This takes up to a minute, once."
    cache.before_first_compile.append(lambda: click.echo(message, err=True))
