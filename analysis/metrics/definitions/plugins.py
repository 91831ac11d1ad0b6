"""Users' functions as metrics. This is the only module that imports code by a name that a user gave."""

import ast
import inspect
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from importlib import import_module, invalidate_caches
from importlib.util import find_spec, resolve_name
from math import isinf, nan
from pathlib import Path
from typing import Any

from analysis.errors import InputError, plural, suggest
from analysis.limits import MAX_ID_CHARACTERS
from analysis.metrics.arrays import Compare
from analysis.metrics.catalog import OTHER, Metric, MetricType, metric_for
from analysis.metrics.corpus import Corpus, TextPair

# The digest of each plug-in module's source when it was imported.
_imported: dict[str, str] = {}


class PluginFailure(InputError):
    """A user's function failed on the pair `texts`, or on the batch that starts with it."""

    def __init__(self, problem: str, remedy: str, texts: TextPair, place: str = "") -> None:
        place = place or f"the responses {texts.a!r:.40} and {texts.b!r:.40}"
        super().__init__(f"{problem} for {place}. {remedy}")
        self.problem, self.remedy, self.texts = problem, remedy, texts


@dataclass(frozen=True)
class Plugin:
    """A function of two responses, with what `plugin` says about it. Calling it calls the function."""

    function: Callable[..., Any]
    name: str = ""
    batch: int = 0
    symmetric: bool = False
    version: str = ""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


def plugin(
    *, name: str = "", batch: int = 0, symmetric: bool = False, version: str = ""
) -> Callable[..., Plugin]:
    """A decorator for a metric of your own. A plain function of two texts needs none.

    Args:
        name: Its column. By default the function's name.
        batch: It takes lists of up to this many texts, and returns a value for each pair.
        symmetric: The order of the two texts does not matter, so each pair is scored once.
        version: Part of the cache key. Change it when a model or data file behind the metric changes.
    """
    if not isinstance(batch, int) or isinstance(batch, bool) or batch < 0:
        raise InputError(f"batch is {batch!r}. Give the number of pairs in one call, such as batch=32.")
    return lambda function: Plugin(function, name, batch, symmetric, str(version))


# `module:function`, a function, or a whole `Metric`.
OwnMetric = str | Callable[..., Any] | Metric


def own_metrics(
    plugins: Sequence[OwnMetric] | None, custom: Mapping[str, OwnMetric] | None = None
) -> dict[str, Metric]:
    """By name. `custom` chooses the names; those of `plugins` are their own."""
    metrics: dict[str, Metric] = {}
    for name, given in [*(("", each) for each in plugins or ()), *(custom or {}).items()]:
        metric = (
            replace(given, name=name or given.name) if isinstance(given, Metric) else _metric(name, given)
        )
        if metric.name in metrics:
            raise InputError(f"Two of your metrics are called '{metric.name}'. Give each its own name.")
        metrics[metric.name] = metric
    return metrics


def _metric(name: str, given: str | Callable[..., Any]) -> Metric:
    target = given if isinstance(given, str) else ""
    function, code = _load(given) if isinstance(given, str) else (given, "")
    if not callable(function):
        raise InputError(f"The plug-in '{name or given}' is not a function. Give one that takes two texts.")
    options = function if isinstance(function, Plugin) else Plugin(function)
    own_name = getattr(options.function, "__name__", type(options.function).__name__)
    name = name or options.name or target.partition(":")[2] or own_name
    if name == "pair_id" or metric_for(name):
        raise InputError(f"'{name}' is the name of a built-in column. Give your metric another.")
    if name == "<lambda>" or name != name.strip() or not name.isprintable() or len(name) > MAX_ID_CHARACTERS:
        raise InputError(
            f"{name!r:.60} cannot name a column. Name your metric, as in custom={{'mine': ...}}."
        )
    method = f"plugin:{target}@{code}" if target else f"custom:{getattr(function, '__qualname__', own_name)}"
    method += f",version={options.version}" * bool(options.version)
    caller = _Caller(name, options)

    def compare_in(corpus: Corpus) -> Compare:
        # What a function object depends on, such as its closure, is unknown unless it states a version.
        key = f"{name}|{method}" if target or options.version else None
        return corpus.by_pair(name, key, caller, options.batch or 1, caller.takes_prompt)

    return Metric(
        name,
        OTHER,
        MetricType.PAIR,
        "Your own metric",
        compare_in,
        method=method,
        undefined_when="",
        symmetric=options.symmetric,
        normalised=False,
        takes_prompt=caller.takes_prompt,
        given_by=f"--plugin {target}" if target else "",
    )


class _Caller:
    """Calls a user's function on a batch of pairs, and checks what comes back."""

    def __init__(self, name: str, options: Plugin) -> None:
        self._name, self._options = name, options
        try:
            parameters = list(inspect.signature(options.function).parameters)
        except ValueError:  # Some functions written in C have no signature.
            parameters = []
        wanted = [each for each in parameters if each in ("prompt", "prompts") and len(parameters) > 2]
        self.takes_prompt = bool(wanted)
        self._keyword = wanted[0] if wanted else ""
        self._prompt_is_first = parameters[:1] == [self._keyword]

    def __call__(self, pairs: list[TextPair]) -> list[float]:
        a, b, prompt = map(list, zip(*pairs, strict=True)) if self._options.batch else pairs[0]
        try:
            if self._prompt_is_first:
                result = self._options(prompt, a, b)
            else:
                result = self._options(a, b, **({self._keyword: prompt} if self.takes_prompt else {}))
            values = list(result) if self._options.batch else [result]
        except (Exception, SystemExit) as error:
            remedy = "Mend it, or return None there. If the cause has passed, run again to resume."
            raise PluginFailure(
                f"Your metric '{self._name}' raised {_cause(error)}", remedy, pairs[0]
            ) from error
        if len(values) != len(pairs):
            problem = (
                f"Your metric '{self._name}' gave {plural(len(values), 'value')} in a batch of {len(pairs)}"
            )
            raise PluginFailure(problem, "Return one for each pair.", pairs[0])
        return list(map(self._number, values, pairs))

    def _number(self, value: Any, pair: TextPair) -> float:
        try:
            if not isinf(number := nan if value is None else float(value)):
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        problem = f"Your metric '{self._name}' gave {value!r:.60}"
        raise PluginFailure(problem, "Return a finite number or None.", pair)


def _cause(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = isinstance(error, SyntaxError) or last.filename == __file__ or last.filename.startswith("<")
    place = "" if is_ours else f" at {Path(last.filename).name}, line {last.lineno},"
    return f"{type(error).__name__} ({error!s:.200}){place}"


def _load(target: str) -> tuple[Any, str]:
    """The object that `module:name` names, and a digest of the source behind it."""
    module, _, attribute = target.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), attribute]) or module.endswith(".py"):
        raise InputError(f"'{target}' is not a plug-in. For `mine` in my_metrics.py, write my_metrics:mine.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that a file here cannot stand in for a library.
    invalidate_caches()
    # Python takes bytecode for current if the source has the same size and was saved in the same second.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        sources = _sources(module)
        code = blake2b(repr(sorted(sources.items())).encode(), digest_size=6).hexdigest()
        if _imported.get(module) != code:  # An earlier import may be of older code than the digest's.
            for name in sources:
                sys.modules.pop(name, None)
        loaded = import_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The plug-in {target} could not be imported: {_cause(error).rstrip(',')}. "
            "Its module must be in this folder, on PYTHONPATH or installed."
        ) from error
    finally:
        sys.dont_write_bytecode = writes
    _imported[module] = code
    if not hasattr(loaded, attribute):
        names = [name for name, value in vars(loaded).items() if callable(value) and not name.startswith("_")]
        file = getattr(loaded, "__file__", module)
        raise InputError(f"{file} has no function '{attribute}'. {suggest(attribute, names)}")
    return getattr(loaded, attribute), code


def _sources(module: str) -> dict[str, bytes]:
    """The module's source, and that of the modules which it imports from its own folder or package."""
    spec = find_spec(module)
    if not spec or not spec.origin or not spec.origin.endswith(".py"):
        return {}
    root = Path(spec.origin).parents[module.count(".") + (spec.submodule_search_locations is not None)]
    is_library = str(root) in sysconfig.get_paths().values() or root.name == "site-packages"
    found: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        top, path = name.partition(".")[0], root.joinpath(*name.split("."))
        file = next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f.is_file()), None)
        is_foreign = top == "analysis" or (is_library and top != module.partition(".")[0])
        if file and name not in found and not is_foreign:
            found[name] = file.read_bytes()
            package = name if file.name == "__init__.py" else name.rpartition(".")[0]
            waiting += filter(None, [package, *_imports(ast.parse(found[name], file.name), package)])
    return found


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
