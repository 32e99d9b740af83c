#!/usr/bin/env python3
"""Prints the offsets that V8 does not publish, for a row of userspace/runtimes/v8/layout.cc.

It takes them from the instructions of a few small functions, in an x86-64 node or libnode.so of
Node 22 or later that has its symbols. Those that it does not print are the same since Node 24.
"""

import re
import subprocess
import sys

ROOT_BIAS = 128  # r13 points this far into the isolate


def run(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def offsets(path: str, symbols: str, function: str, pattern: str) -> list[int]:
    found = re.search(rf"^(\w+) (\w+) [tT] {function}$", symbols, re.M)
    if not found:
        sys.exit(f"{path} has no function {function}")
    start, size = int(found[1], 16), int(found[2], 16)
    code = run("objdump", "-d", "-Mintel", f"--start-address={start}",
               f"--stop-address={start + size}", path)
    return [int(number, 16) for number in re.findall(pattern, code)]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    path = sys.argv[1]
    symbols = run("nm", "-CS", path)
    entry = offsets(path, symbols, "Builtins_JSEntry", r"push +QWORD PTR \[r13\+(\w+)\]")
    fast = offsets(path, symbols, "Builtins_MathPow", r"\[r13\+(\w+)\],rbp")
    idle = offsets(path, symbols, r"v8::internal::Isolate::SetIdle\(bool\)", r"\[rdi\+(\w+)\]")
    index = offsets(path, symbols, r"v8::internal::WasmFrame::function_index\(\) const",
                    r"DWORD PTR \[rax\+(\w+)\]")
    print("own_address", idle[0] - 56)
    print("exit_frame", entry[0] + ROOT_BIAS)
    print("fast_frame", fast[0] + ROOT_BIAS)
    print("entry_sp", idle[0])
    print("wasm_code_index", index[0])


if __name__ == "__main__":
    main()
