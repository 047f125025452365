"""From LLVM's assembly language to a function that runs without the GIL."""

import ctypes
import os
import re
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE = 64
_INTRINSIC = re.compile(r"call (\S+(?: x \w+>)?) (@llvm\.[\w.]+)\((.*)\)")
_ARGUMENT_TYPE = re.compile(r"(?:^|, )(<\d+ x \w+>|\w+)")


@cache
def processor() -> tuple[str, str]:
    """The name and the features of the processor to compile for."""
    if name := os.environ.get("NUMBA_CPU_NAME"):  # One setting for every kernel.
        return name, os.environ.get("NUMBA_CPU_FEATURES", "")
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # Some systems do not list them.
        return "", ""


def register_bytes() -> int:
    features = processor()[1].split(",")
    return 64 if "+avx512bw" in features else 32 if "+avx2" in features else 16


class Function:
    """The function ``@run`` of a module. Each argument is a 64-bit integer or an address."""

    def __init__(self, source: str) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        name, features = processor()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        machine = target.create_target_machine(cpu=name, features=features, opt=2, jit=True)
        declarations = {
            f"\ndeclare {result} {intrinsic}({', '.join(_ARGUMENT_TYPE.findall(arguments))})"
            for result, intrinsic, arguments in _INTRINSIC.findall(source)
        }
        source += "".join(sorted(declarations))
        # Without these, LLVM splits the widest vectors in two on some processors.
        bits = 8 * register_bytes()
        source += f"""
            attributes #0 = {{
                nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"
            }}"""
        module = llvm.parse_assembly(source)
        module.triple, module.data_layout = target.triple, str(machine.target_data)
        module.verify()
        # The code is in vectors already, so a few passes do as well as the usual hundred.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_loop_rotate_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        argument_count = len(list(module.get_function("run").arguments))
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * argument_count)
        self.pointer = signature(self._engine.get_function_address("run"))
        """It may be called only while this object lives."""

    def __call__(self, *arguments: int | NDArray[Any]) -> None:
        self.pointer(*(a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments))


def loop(index: str, start: object, stop: object, body: str) -> str:
    """The code of ``for %index in range(start, stop): body``."""
    return f"""
        br label %{index}.entry
        {index}.entry:
        br label %{index}.test
        {index}.test:
        %{index} = phi i64 [{start}, %{index}.entry], [%{index}.next, %{index}.step]
        %{index}.more = icmp slt i64 %{index}, {stop}
        br i1 %{index}.more, label %{index}.body, label %{index}.end
        {index}.body:
        {body}
        br label %{index}.step
        {index}.step:
        %{index}.next = add nsw i64 %{index}, 1
        br label %{index}.test
        {index}.end:
    """


def add_to(name: str, kind: str, address: str, amount: str) -> str:
    """The code of ``*address += amount``. ``name`` is for its temporaries."""
    return f"""
        %{name}.old = load {kind}, ptr {address}, align 1
        %{name}.new = add {kind} %{name}.old, {amount}
        store {kind} %{name}.new, ptr {address}, align 1
    """


def spread(name: str, kind: str, scalar: str, lanes: int) -> str:
    """The code that puts a scalar in every lane of the vector ``%name``."""
    vector = f"<{lanes} x {kind}>"
    return f"""
        %{name}.one = insertelement {vector} poison, {kind} {scalar}, i64 0
        %{name} = shufflevector {vector} %{name}.one, {vector} poison,
            <{lanes} x i32> zeroinitializer
    """


def aligned(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros that starts on a cache line, so that no vector load straddles two."""
    size = length * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype)
