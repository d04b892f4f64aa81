"""Sparing Numba the work that fastlp's kernels do not need, which is more than half of all compiling.

Like ``cache``, this leans on Numba's inner classes. It changes nothing for other code that uses Numba.
"""

import functools
import gc
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.datamodel import ArgPacker
from numba.core.datamodel.models import PrimitiveModel

# These serve closures and expressions on whole arrays, which kernels do not have.
_NEEDLESS_PASSES = (untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites)


class _KernelLibrary(JITCodeLibrary):
    """LLVM code that is optimised once. Numba's earlier rounds serve reference counts, which kernels do not have."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes = self._codegen._module_pass_manager()
        if isinstance(passes, tuple):  # Newer versions of Numba give their builder too.
            passes[0].run(self._final_module, passes[1])
        else:
            passes.run(self._final_module)


class _HelperLibrary(_KernelLibrary):
    """LLVM code that is only ever linked into a kernel. It is optimised there, and never becomes machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WholeTuples:
    """Data models under which a named tuple is one argument, where Numba would pass hundreds of its parts."""

    def __init__(self, models: Any) -> None:
        self._models = models

    def lookup(self, kind: Any) -> Any:
        model = self._models.lookup(kind)
        if not isinstance(kind, types.BaseNamedTuple):
            return model
        return PrimitiveModel(self._models, kind, model.get_value_type())


class KernelCompiler(Compiler):
    library_class = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # Compiling makes millions of objects, and little garbage.
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        packer = functools.partial(ArgPacker, _WholeTuples(state.targetctx.data_model_manager))
        state.targetctx = state.targetctx.subtarget(get_arg_packer=packer)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(KernelCompiler):
    library_class = _HelperLibrary

    def define_pipelines(self) -> Any:
        # Numba tells compiled forms apart by their built-in functions. Python never calls a helper, so any will do.
        self.state.targetctx = self.state.targetctx.subtarget(
            get_executable=lambda library, *_: library.__sizeof__
        )
        return super().define_pipelines()


def ignoring_constants(helper: Any) -> Any:
    """Have one compiled form of a helper serve for a constant and for a variable of the same type."""
    template_for: Callable[..., Any] = helper.get_call_template
    helper.get_call_template = lambda args, keywords: template_for(
        tuple(map(types.unliteral, args)), keywords
    )
    return helper
