"""Lets a kernel call a part's method.

Numba's `overload_method` would compile a method again for each kind of caller, and would optimise
it and make machine code for it at every level of nesting. Here it is translated once, and only a
kernel that Python calls goes on to machine code. That halves the time to compile.
"""

from typing import Any

from numba import extending, types
from numba.core import codegen, compiler, registry
from numba.core.typing import templates

from pc_gym.jit.kernels import Method

_ONLY_TRANSLATE = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _ForLinking(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _translate(method: Method, arguments: tuple[Any, ...]) -> Any:
    if arguments not in method.translations:
        target, flags = registry.cpu_target, compiler.Flags()
        target.options.parse_as_flags(flags, {**method.options, **_ONLY_TRANSLATE})
        flags.no_compile = True
        library = _ForLinking(target.target_context.codegen(), method.function.__qualname__)
        contexts = target.typing_context, target.target_context
        method.translations[arguments] = compiler.compile_extra(
            *contexts, method.function, arguments, None, flags, {}, library
        )
    return method.translations[arguments]


def define_methods(part_type: Any, methods: dict[str, Method]) -> None:
    """Teach Numba the type of `part.name(…)`, and its code."""

    def type_of_call(template: Any, arguments: Any, keywords: Any) -> Any:
        given = template.this, *map(types.unliteral, arguments)
        result = _translate(methods[template.key[1]], given).signature.return_type
        return templates.signature(result, *given[1:], recvr=given[0])

    def resolve(template: Any, part: Any, name: str) -> Any:
        return types.BoundFunction(calls[name], part) if name in calls else None

    calls = {}
    for name, method in methods.items():
        body = {"key": (part_type, name), "generic": type_of_call}
        calls[name] = type(name, (templates.AbstractTemplate,), body)
        extending.lower_builtin((part_type, name), part_type, types.VarArg(types.Any))(
            _call(method)
        )
    body = {"key": part_type, "generic_resolve": resolve}
    extending.infer_getattr(type("Methods", (templates.AttributeTemplate,), body))


def _call(method: Method) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        translated = method.translations[signature.args]
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, signature, arguments)

    return generate
