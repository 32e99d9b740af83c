// A small library that passes for the file of every runtime at once, as a seed.
#define FUNCTION(name) \
  int name(int n) { return n + __LINE__; }

FUNCTION(PyEval_EvalCode)
FUNCTION(_PyEval_EvalFrameDefault)
const unsigned Py_Version = 0x030d00f0;
const struct {
  char cookie[8];
  long words[80];
} _PyRuntime = {"xdebugpy", {[4] = 16, [42] = 200}};
const long PyCode_Type[8] = {[4] = 200};

FUNCTION(ruby_run_node)
const char ruby_version[] = "3.3.0";

FUNCTION(lua_newstate)
FUNCTION(lua_resume)
const char lua_ident[] = "$LuaVersion: Lua 5.4.4  Copyright";

FUNCTION(Perl_runops_standard)

const void* gHotSpotVMStructs;

#ifndef WITHOUT_V8
const int _ZN2v88internal7Version6major_E = 12, _ZN2v88internal7Version6minor_E = 4;
const int v8dbg_TaggedSize = 8, v8dbg_off_fp_context = -8, v8dbg_off_fp_function = -16,
          v8dbg_off_fp_bytecode_array = -32, v8dbg_off_fp_bytecode_offset = -40,
          v8dbg_frametype_EntryFrame = 1, v8dbg_frametype_ConstructEntryFrame = 2,
          v8dbg_frametype_IrregexpFrame = 3, v8dbg_InterpreterBytecodeArrayRegister = 12,
          v8dbg_InterpreterBytecodeOffsetRegister = 9, v8dbg_class_JSFunction__shared__ = 32,
          v8dbg_class_SharedFunctionInfo__name_or_scope_info__ = 16,
          v8dbg_class_SharedFunctionInfo__script_ = 32,
          v8dbg_class_SharedFunctionInfo__flags__ = 48, v8dbg_scopeinfo_idx_first_vars = 3,
          v8dbg_class_BytecodeArray__data__ = 64,
          v8dbg_class_InstructionStream__instruction_start__ = 32, v8dbg_CodeKindBaseline = 11,
          v8dbg_DeoptimizationDataLiteralArrayIndex = 2,
          v8dbg_DeoptimizationDataInliningPositionsIndex = 7,
          v8dbg_DeoptimizationDataSharedFunctionInfoIndex = 6, v8dbg_type_SharedFunctionInfo__ = 1,
          v8dbg_type_ScopeInfo__ = 2, v8dbg_type_Script__ = 3, v8dbg_type_DebugInfo__ = 4,
          v8dbg_type_BytecodeArray__ = 5, v8dbg_type_InterpreterData__ = 6, v8dbg_type_Code__ = 7,
          v8dbg_type_ByteArray__ = 8, v8dbg_type_WeakArrayList__ = 9;
const char release[] = "/download/release/v22.0.0";
const char bytecode_sizes[] = "\1\1\1\1\1\2\3\4\5\1\1\1\1\1\3\5\7\11\1\1\1\1\1\5\11\15\21";
const struct {
  const char* name;
  long rest[2];
} builtins[101] = {{"DeoptimizationEntry_Eager"}, [1 ... 100] = {"WideHandler"}};
#endif
