"""SQL templates: sandboxed Jinja with dbt's `ref()` and `source()`, within stated limits."""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, NoReturn

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, Undefined, filters, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.options import Macros

MAX_OUTPUT = 2_000_000
MAX_STEPS = 200_000
MAX_RANGE = 10_000
MAX_DEPTH = 50

_QUERY = "<query>"
_PLAIN_CALL = re.compile(r"\{\{\s*(ref|source|changed)(?=\s*\(\s*')", re.IGNORECASE)
# The filters and text methods that make a value as large as a number says.
_PADDING = ("center", "indent", "batch")
_PADDING_METHODS = ("center", "ljust", "rjust", "zfill", "expandtabs")
_UNSUPPORTED = ("run_query", "graph", "flags", "modules")


class _Counted(NodeTransformer):
    """Sends every loop and every `~` past the limits."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = nodes.Filter(node.iter, "_stepped", [], [], None, None, lineno=node.lineno)
        return node

    def visit_Concat(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return nodes.Filter(node, "_bounded", [], [], None, None, lineno=node.lineno)

    visit_Filter = visit_Concat


class _Sandbox(SandboxedEnvironment):
    """For one rendering. It has no loader, so a template can read no file."""

    intercepted_binops = frozenset({"+", "*", "**"})

    def __init__(self) -> None:
        super().__init__(
            undefined=StrictUndefined,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            finalize=self._written,
            optimized=False,
        )
        self._steps = self._depth = self._output = 0
        self.filters |= {"_stepped": self._stepped, "_bounded": _bounded}
        self.filters |= {name: _sized(getattr(filters, f"do_{name}")) for name in _PADDING}
        self.globals["range"] = _range
        del self.globals["lipsum"]

    def template(self, source: str, name: str) -> Template:
        tree = _Counted().visit(self.parse(source)).set_environment(self)
        return Template.from_code(self, self.compile(tree, name, name), self.globals)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if getattr(function, "__name__", None) in _PADDING_METHODS:
            _limit_numbers(*arguments, *named.values())
        self._step()
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise OverflowError(f"macros call each other more than {MAX_DEPTH} deep")
            return _bounded(super().call(context, function, *arguments, **named))
        finally:
            self._depth -= 1

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            _limit(left.bit_length() * right * 1000)
        if operator == "*":
            _limit_product(left, right)
            _limit_product(right, left)
        return _bounded(super().call_binop(context, operator, left, right))

    def _step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise OverflowError(f"it takes more than {MAX_STEPS:,} loop turns and calls")

    def _stepped(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._step()
            yield item

    def _written(self, value: Any) -> Any:
        # A macro's text is written again by each caller, hence the margin.
        self._output += len(str(value))
        _limit(self._output // MAX_DEPTH)
        return value


def _limit(size: int) -> None:
    if size > MAX_OUTPUT:
        raise OverflowError(f"it makes a value of more than {MAX_OUTPUT:,} characters or items")


def _limit_product(items: Any, times: Any) -> None:
    if isinstance(times, int):
        _limit(len(items) * times if isinstance(items, Sized) else times.bit_length() * 1000)


def _limit_numbers(*values: Any) -> None:
    _limit(max((value for value in values if isinstance(value, int)), default=0))


def _sized(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*arguments: Any, **named: Any) -> Any:
        _limit_numbers(*arguments, *named.values())
        return function(*arguments, **named)

    return checked


def _bounded(value: Any) -> Any:
    _limit(len(value) if isinstance(value, str | list | tuple | dict) else 0)
    return value


def _range(*bounds: int) -> range:
    if len(numbers := range(*bounds)) > MAX_RANGE:
        raise OverflowError(f"a range has more than {MAX_RANGE:,} numbers")
    return numbers


def _raise(message: object) -> NoReturn:
    raise VaultflowError(str(message))


def _unsupported(name: str) -> Undefined:
    return StrictUndefined(hint=f"{name} is not supported")


def render_template(
    sql: str,
    title: str,
    at: Location,
    macros: Macros,
    variable: Callable[[str], str | None],
    *,
    ref: Callable[..., str],
    source: Callable[[str, str], str],
    changed: Callable[..., str] | None = None,
    this: str | None = None,
    quote: Callable[[str], str] | None = None,
) -> str:
    """`at` is where the template's first line is, and `title` names its table."""

    def var(name: str, *fallback: Any, **named: Any) -> Any:
        for value in (variable(name), macros.variables.get(name)):
            if value is not None:
                return value
        if defaults := (*fallback, *named.values()):
            return defaults[0]
        raise VaultflowError(f"variable {name} is not set", "Set it, or give var() a default.")

    def naming_a_table(name: str, function: Callable[..., str] | None) -> Callable[..., str]:
        def checked(*arguments: object) -> str:
            if function is None:
                remedy = (
                    "Write ref(). Only a mart, and a SQL table that is no view, follow changes."
                )
                raise VaultflowError(f"{name}() cannot be used here", remedy)
            if len(arguments) not in (1, 2):
                raise VaultflowError(f"{name}() takes a table, or a model and a table")
            return function(*map(str, arguments))

        return checked

    sandbox = _Sandbox()
    lacking = {name: _unsupported(f"adapter.{name}") for name in ("dispatch", "get_relation")}
    sandbox.globals |= {
        **{name: _unsupported(name) for name in _UNSUPPORTED},
        "ref": naming_a_table("ref", ref),
        "changed": naming_a_table("changed", changed),
        "source": source,
        "var": var,
        "this": this or _unsupported("outside a SQL table or a bridge, this"),
        "adapter": {"quote": quote or _unsupported("here, adapter.quote"), **lacking},
        "exceptions": {"raise_compiler_error": _raise, "warn": _unsupported("exceptions.warn")},
        "config": lambda *arguments, **named: "",
        "is_incremental": lambda: False,
        "execute": True,
    }
    for macro in macros.macros:
        try:
            sandbox.parse(macro.source)
        except TemplateSyntaxError as failure:
            problem = f"a macro has an error in its line {failure.lineno}: {failure.message}"
            raise VaultflowError(problem, "Correct its source.", macro.at) from None
    try:
        library = sandbox.template("\n".join(m.source for m in macros.macros), "<macros>").module
        sandbox.globals |= {n: v for n, v in vars(library).items() if not n.startswith("_")}
        text, size = [], 0
        plain = _PLAIN_CALL.sub(lambda call: call[0].lower(), sql)
        for part in sandbox.template(plain, _QUERY).generate():
            text.append(part)
            _limit(size := size + len(part))
        return "".join(text)
    except Exception as failure:  # A template can raise whatever Python can.
        raise _located(failure, title, at) from None


def _located(failure: Exception, title: str, at: Location) -> VaultflowError:
    frames = traceback.extract_tb(failure.__traceback__)
    line = next((frame.lineno for frame in frames if frame.filename == _QUERY), None)
    problem, remedy = str(failure) or type(failure).__name__, ""
    if isinstance(failure, TemplateSyntaxError):
        line, problem = failure.lineno, failure.message or problem
    if isinstance(failure, VaultflowError):
        problem, remedy = failure.problem, failure.remedy
    if "no loader" in problem:
        problem = "it cannot include or import files"
    place = at.but(line=at.line + line - 1) if at.line and line else at
    problem = f"the template of {title} fails: {problem}"
    return VaultflowError(problem, remedy or "Correct the template.", place)
