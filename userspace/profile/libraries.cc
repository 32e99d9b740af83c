#include "profile/libraries.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace isoprof {
namespace {

using TextParts = std::initializer_list<std::string_view>;

bool HasAnyPart(std::string_view text, TextParts parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

bool HasAnyStart(std::string_view text, TextParts starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool IsInPackage(const CodeName& code) {
  return HasAnyPart(code.file, {"/node_modules/", "/site-packages/", "/dist-packages/", "/gems/",
                                "/.pub-cache/"});
}

}  // namespace

bool IsVmStub(const CodeName& code) {
  return code.file.empty() &&
         HasAnyStart(code.function, {"call_stub", "Interpreter", "StubRoutines"});
}

bool IsStandardLibrary(const CodeName& code) {
  if (IsScript(code.kind)) {
    return HasAnyStart(code.function, {"java.", "javax.", "jdk.", "sun.", "com.sun."}) ||
           HasAnyPart(code.function, {"$$Lambda"}) || IsVmStub(code) ||
           HasAnyStart(code.file,
                       {"node:", "dart:", "org-dartlang-sdk:", "<frozen ", "<internal:", "[C]"}) ||
           (HasAnyPart(code.file, {"/lib/python", "/lib/ruby/"}) && !IsInPackage(code));
  }
  return code.kind == FrameKind::kKernel ||
         HasAnyStart(ModuleName(code.module),
                     {"libc.so", "libpthread", "libstdc++", "libc++", "ld-", "[vdso]", "libsystem_",
                      "ntdll", "kernelbase", "KERNELBASE", "kernel32", "KERNEL32", "ucrtbase"}) ||
         HasAnyPart(code.file, {"/usr/include/", "/usr/lib/", "/rustc/"}) ||
         HasAnyStart(code.function,
                     {"std::", "__", "runtime.", "syscall.", "internal/", "os.", "sync.", "time."});
}

bool IsEventLoop(const CodeName& code) {
  return code.file.ends_with("asyncio/base_events.py") || code.file.ends_with("/socketserver.py");
}

bool IsSelector(const CodeName& code) { return code.file.ends_with("/selectors.py"); }

bool EntersMonitor(std::string_view function) {
  return HasAnyStart(function, {"ObjectMonitor::enter", "ObjectMonitor::EnterI"});
}

bool IsLibrary(const CodeName& code) { return IsStandardLibrary(code) || IsInPackage(code); }

}  // namespace isoprof
