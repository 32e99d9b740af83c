#!/usr/bin/env python3
"""Makes one row of a runtime's table of offsets, userspace/runtimes/RUNTIME/layouts.inc.

  layouts.py [--check] cpython PYTHON [t]    from its headers; with t, as if it were free-threaded
  layouts.py [--check] ruby RUBY [SOURCE]    from the headers in its source, or its MJIT header
  layouts.py [--check] lua FILE [FOLDER]     from its DWARF, or that in a folder of debug files

It puts the row into the table. With --check it changes nothing, and fails unless the table's row
for that version is the same. It needs a C compiler and gdb.
"""

import glob
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

Row = dict[str, int]
RUNTIMES = Path(__file__).resolve().parent.parent / "userspace/runtimes"
HEADING = "// Made by scripts/layouts.py. layout.h says what the fields are.\n"

# Each field has queries for gdb, and the first that the build can answer counts. "TYPE member" is
# an offset, "TYPE" a size, and "@member" the place at which CPython publishes an offset.
CPYTHON = {
    "runtime_interpreters": "@runtime_state.interpreters_head | _PyRuntimeState interpreters.head",
    "runtime_gil": "_PyRuntimeState ceval.gil",
    "interpreter_next": "@interpreter_state.next | PyInterpreterState next",
    "interpreter_id": "@interpreter_state.id | PyInterpreterState id",
    "interpreter_threads": "@interpreter_state.threads_head | PyInterpreterState threads.head"
                           " | PyInterpreterState tstate_head",
    "interpreter_gc": "@interpreter_state.gc | PyInterpreterState gc",
    "interpreter_gil": "@interpreter_state.ceval_gil | PyInterpreterState ceval.gil",
    "gc_collecting": "@gc.collecting | struct _gc_runtime_state collecting",
    "gil_holder": "struct _gil_runtime_state last_holder",
    "gil_locked": "struct _gil_runtime_state locked",
    "gil_size": "struct _gil_runtime_state",
    "thread_next": "@thread_state.next | PyThreadState next",
    "thread_interpreter": "@thread_state.interp | PyThreadState interp",
    "thread_frame": "@thread_state.current_frame | PyThreadState frame",
    "thread_base_frame": "@thread_state.base_frame",
    "thread_pthread": "@thread_state.thread_id",
    "thread_cframe": "PyThreadState cframe",
    "cframe_frame": "_PyCFrame current_frame",
    "cframe_previous": "_PyCFrame previous | CFrame previous",
    "frame_previous": "@interpreter_frame.previous | _PyInterpreterFrame previous"
                      " | PyFrameObject f_back",
    "frame_code": "@interpreter_frame.executable | _PyInterpreterFrame f_code"
                  " | PyFrameObject f_code",
    "frame_instruction": "@interpreter_frame.instr_ptr | _PyInterpreterFrame prev_instr"
                         " | PyFrameObject f_lasti",
    "frame_entry": "@interpreter_frame.owner | _PyInterpreterFrame is_entry"
                   " | _PyInterpreterFrame owner",
    "frame_locals": "@interpreter_frame.localsplus | _PyInterpreterFrame localsplus"
                    " | PyFrameObject f_localsplus",
    "frame_copy": "@interpreter_frame.tlbc_index",
    "code_line": "@code_object.firstlineno | PyCodeObject co_firstlineno",
    "code_version": "PyCodeObject co_version",
    "code_file": "@code_object.filename | PyCodeObject co_filename",
    "code_name": "@code_object.qualname | PyCodeObject co_qualname | PyCodeObject co_name",
    "code_lines": "@code_object.linetable | PyCodeObject co_linetable",
    "code_instructions": "@code_object.co_code_adaptive | PyCodeObject co_code_adaptive",
    "code_copies": "@code_object.co_tlbc",
    "code_size": "@code_object.co_code_adaptive | PyCodeObject co_code_adaptive"
                 " | PyCodeObject",
    "object_type": "PyObject ob_type",
    "object_length": "PyVarObject ob_size",
    "bytes_data": "PyBytesObject ob_sval",
    "long_digits": "PyLongObject long_value.ob_digit | PyLongObject ob_digit",
    "string_state": "PyASCIIObject state",
    "string_kind_bit": "python print(gdb.lookup_type('PyASCIIObject')['state'].type['kind']"
                       ".bitpos)",
    "ascii_size": "PyASCIIObject",
    "unicode_size": "PyCompactUnicodeObject",
    "type_size": "PyTypeObject tp_basicsize",
    "type_dict": "PyTypeObject tp_dictoffset",
    "type_keys": "PyHeapTypeObject ht_cached_keys",
    "dict_keys": "PyDictObject ma_keys",
    "dict_values": "PyDictObject ma_values",
}

RUBY = {
    "context_stack": "rb_execution_context_t vm_stack",
    "context_stack_size": "rb_execution_context_t vm_stack_size",
    "context_frame": "rb_execution_context_t cfp",
    "context_thread": "rb_execution_context_t thread_ptr",
    "context_machine_top": "rb_execution_context_t machine.stack_start",
    "context_machine_size": "rb_execution_context_t machine.stack_maxsize",
    "thread_context": "rb_thread_t ec",
    "thread_ractor": "rb_thread_t ractor",
    "ractor_id": "rb_ractor_t pub.id",
    "ractor_name": "rb_ractor_t name",
    "frame_pc": "rb_control_frame_t pc",
    "frame_iseq": "rb_control_frame_t iseq",
    "frame_environment": "rb_control_frame_t ep",
    "frame_size": "rb_control_frame_t",
    "iseq_body": "rb_iseq_t body",
    "body_type": "struct rb_iseq_constant_body type",
    "body_length": "struct rb_iseq_constant_body iseq_size",
    "body_code": "struct rb_iseq_constant_body iseq_encoded",
    "body_path": "struct rb_iseq_constant_body location.pathobj",
    "body_base_label": "struct rb_iseq_constant_body location.base_label",
    "body_label": "struct rb_iseq_constant_body location.label",
    "body_line": "struct rb_iseq_constant_body location.first_lineno",
    "body_infos": "struct rb_iseq_constant_body insns_info.body",
    "body_info_count": "struct rb_iseq_constant_body insns_info.size",
    "body_info_index": "struct rb_iseq_constant_body insns_info.succ_index_table",
    "body_method": "struct rb_iseq_constant_body local_iseq",
    "info_size": "struct iseq_insn_info_entry",
    "string_length": "struct RString len | struct RString as.heap.len",
    "string_pointer": "struct RString as.heap.ptr",
    "string_embedded": "struct RString as.embed.ary",
    "array_embedded": "struct RArray as.ary",
    "method_owner": "rb_method_entry_t owner",
    "class_path": "struct RClass_and_rb_classext_t classext.classpath",
    "class_attached": "struct RClass_and_rb_classext_t"
                      " classext.as.singleton_class.attached_object",
    "singleton_flag": "output (long)RUBY_FL_SINGLETON",
}

LUA = {
    "state_global": "struct lua_State l_G",
    "state_call": "struct lua_State ci",
    "state_jump": "struct lua_State errorJmp",
    "state_first_call": "struct lua_State base_ci",
    "state_size": "struct lua_State",
    "global_registry": "struct global_State l_registry",
    "call_function": "struct CallInfo func",
    "call_previous": "struct CallInfo previous",
    "call_pc": "struct CallInfo u.l.savedpc",
    "call_status": "struct CallInfo callstatus",
    "closure_proto": "struct LClosure p",
    "closure_function": "struct CClosure f",
    "proto_parameters": "struct Proto numparams",
    "proto_length": "struct Proto sizecode",
    "proto_line_count": "struct Proto sizelineinfo",
    "proto_anchor_count": "struct Proto sizeabslineinfo",
    "proto_line": "struct Proto linedefined",
    "proto_last_line": "struct Proto lastlinedefined",
    "proto_code": "struct Proto code",
    "proto_lines": "struct Proto lineinfo",
    "proto_anchors": "struct Proto abslineinfo",
    "proto_source": "struct Proto source",
    "string_short_length": "struct TString shrlen",
    "string_long_length": "struct TString u.lnglen",
    "string_text": "struct TString contents | struct TString",
    "table_log_size": "struct Table lsizenode",
    "table_nodes": "struct Table node",
    "node_key": "Node u.key_val | Node i_key.nk.value_",
    "node_key_tag": "Node u.key_tt | Node i_key.nk.tt_",
    "node_size": "Node",
}


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, check=True, text=True, stdout=subprocess.PIPE).stdout


def gdb_command(query: str) -> str:
    if query.startswith(("python ", "output ")):
        return query
    if query.startswith("@"):
        return f"output -(long)&((_Py_DebugOffsets*)0)->{query[1:]}"
    kind, member = re.findall(r"^((?:struct )?\w+) ?(.*)", query)[0]
    return f"output (long)&(({kind}*)0)->{member}" if member else f"output sizeof({kind})"


def measure(path: str, fields: dict[str, str], debug_files: str = "") -> Row:
    """Leaves out the fields that are 0, and those that this version lacks."""
    command = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", path]
    command += ["-iex", f"set debug-file-directory {debug_files}"] if debug_files else []
    for name, queries in fields.items():
        for query in queries.split(" | "):
            command += ["-ex", f"echo \\n{name}=", "-ex", gdb_command(query)]
    answers = subprocess.run(command, text=True, capture_output=True, check=False).stdout
    row: Row = {}
    for name, value in re.findall(r"^(\w+)=(-?\d+)$", answers, re.M):
        row.setdefault(name, int(value))
    if len(row) < len(fields) // 2:
        sys.exit(f"{path} lacks the runtime's types; it needs debug information")
    return {name: value for name, value in row.items() if value != 0}


def measure_headers(headers: list[str], flags: list[str], fields: dict[str, str]) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        run("cc", "-xc", "-c", "-g", "-w", "-fno-eliminate-unused-debug-types", *flags, "-", "-o",
            f"{folder}/types.o", text="".join(f'#include "{name}"\n' for name in headers))
        return measure(f"{folder}/types.o", fields)


def cpython(python: str, variant: str = "") -> Row:
    minor, is_free, folder = run(python, "-c", """import sys, sysconfig as c
print(sys.version_info[1], c.get_config_var("Py_GIL_DISABLED") or 0, c.get_path("include"))"""
                                 ).strip().split(" ", 2)
    wanted = ["Python.h", "frameobject.h"] + [
        f"internal/pycore_{name}.h" for name in ("runtime", "interp", "frame", "interpframe")]
    headers = [name for name in wanted if Path(folder, name).exists()]
    free = {"is_free_threaded": 1} if is_free == "1" or variant == "t" else {}
    flags = ["-DPy_BUILD_CORE", f"-I{folder}"] + ["-DPy_GIL_DISABLED=1"] * len(free)
    return {"version": 300 + int(minor), **free, **measure_headers(headers, flags, CPYTHON)}


def ruby(program: str, source: str = "") -> Row:
    version, public, private = run(program, "-e", """puts RUBY_VERSION,
        RbConfig::CONFIG["rubyhdrdir"], RbConfig::CONFIG["rubyarchhdrdir"]""").splitlines()
    headers = ["vm_core.h", "iseq.h", "ractor_core.h", "internal/class.h"] if source else \
        glob.glob(f"{private}/rb_mjit_min_header-*.h")
    if not headers:
        sys.exit(f"Ruby {version} installs no internal header; give the folder of its source")
    row = measure_headers(headers, [f"-I{path}" for path in (public, private, source or ".")], RUBY)
    major, minor = version.split(".")[:2]
    return {"version": 100 * int(major) + int(minor), **row}


def lua(path: str, debug_files: str = "") -> Row:
    found = re.search(rb"LuaVersion: Lua (\d)\.(\d)\.(\d+)", Path(path).read_bytes())
    if not found:
        sys.exit(f"{path} holds no Lua")
    return {"version": 100 * (100 * int(found[1]) + int(found[2])) + int(found[3]),
            **measure(path, LUA, debug_files)}


def read_table(path: Path) -> list[Row]:
    rows = re.findall(r"\{(.*?)\}", path.read_text() if path.exists() else "", re.S)
    return [{name: int(value) for name, value in re.findall(r"\.(\w+)=(-?\d+)", row)}
            for row in rows]


def version_of(row: Row) -> tuple[int, int]:
    return row["version"], row.get("is_free_threaded", 0)


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--check"]
    runtime, paths = "".join(arguments[:1]), arguments[1:]
    if runtime not in ("cpython", "ruby", "lua") or len(paths) not in (1, 2):
        sys.exit(__doc__)
    row = (cpython if runtime == "cpython" else ruby if runtime == "ruby" else lua)(*paths)
    path = RUNTIMES / runtime / "layouts.inc"
    table = read_table(path)
    # A row of Lua's also serves the later releases of its version, up to the next row.
    serving = [old for old in table if version_of(old) == version_of(row) or (
        runtime == "lua" and row["version"] // 100 * 100 <= old["version"] < row["version"])]
    old = serving[-1] if serving else {}
    changes = [f"{name} is {row.get(name, 0)}, not {old.get(name, 0)}" for name in {**row, **old}
               if name != "version" and row.get(name) != old.get(name)]
    if not changes:
        return
    if "--check" in sys.argv:
        sys.exit(f"{path} does not fit {paths[0]}: " + ("; ".join(changes) if old else "no row"))
    table = sorted([old for old in table if version_of(old) != version_of(row)] + [row],
                   key=version_of)
    texts = ("{" + ", ".join(f".{name}={value}" for name, value in each.items()) + "},"
             for each in table)
    path.write_text(HEADING + "".join(
        textwrap.fill(text, 100, subsequent_indent=" ") + "\n" for text in texts))


if __name__ == "__main__":
    main()
