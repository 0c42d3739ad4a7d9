"""Numba's compiler, less the work that a kernel does not need. That is a third of a first wait.

Numba optimises each function alone and emits its machine code, with wrappers for Python and for
C, and then does so again inside every caller. Here only a kernel that Python calls gets machine
code, and its wrapper is not optimised. Methods are only overridden, so if Numba renames them, that
costs the time again and nothing else.
"""

import gc
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack


class KernelDispatcher(CPUDispatcher):
    """Serves the calls from Python itself, and hands those from compiled code to `_callee`."""

    def __init__(self, py_func: Any, locals: Any = None, targetoptions: Any = None) -> None:
        options = targetoptions | {"nopython": True, "no_cfunc_wrapper": True}
        super().__init__(py_func, locals, options, _EntryCompiler)
        self._callees: dict[str, CPUDispatcher] = {}

    def compile(self, signature: Any) -> Any:
        # Numba makes millions of objects, and searching them for garbage adds a fifth to its time.
        if not gc.isenabled():
            return super().compile(signature)
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            gc.enable()

    def _callee(self) -> CPUDispatcher:
        # A callee inherits these options. Were it shared, its first caller would set its rounding.
        caller = ConfigStack.top_or_none()
        inherited = repr(caller and (caller.fastmath, caller.nrt, caller.forceinline))
        if inherited not in self._callees:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            self._callees[inherited] = CPUDispatcher(
                self.py_func, self.locals, options, _CalleeCompiler
            )
        return self._callees[inherited]

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return self._callee().get_call_template(arguments, keywords)

    def get_overload(self, signature: Any) -> Any:
        return self._callee().get_overload(signature)


class _EntryLibrary(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        # The wrapper unpacks each argument once a call, yet is often longer than the kernel.
        if module.name == "wrapper":
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)


class _CalleeLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Keep a copy of the functions for callers to link, and emit no code for them here."""
        self._shared_module = self._final_module.clone()
        pairs = zip(self._shared_module.functions, self._final_module.functions, strict=True)
        for shared, own in pairs:
            if not own.is_declaration:
                own.linkage = "available_externally"
                if shared.linkage.name == "external":
                    shared.linkage = "linkonce_odr"


class _EntryCompiler(Compiler):
    library_class = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _CalleeCompiler(_EntryCompiler):
    library_class = _CalleeLibrary
