#include "compat/demangle.h"

#ifdef _MSC_VER

std::string isoprof::DemangleItanium(const std::string&) { return {}; }

#else

#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>
#include <new>

#ifdef __ELF__

// GNU's demangler, giving its text piece by piece. It is null unless the program links
// isoprof_bounded_demangler. It holds nothing but stack, so it may be left by a jump.
extern "C" [[gnu::weak]] int __gcclibcxx_demangle_callback(const char* mangled,
                                                           void (*take)(const char*, size_t, void*),
                                                           void* context);

namespace {

// A name may refer to its own parts, so ten more bytes can double its text.
bool DemangleWithinLimit(const char* mangled, std::string& text) {
  constexpr size_t kMaxDemangledBytes = 1 << 20;
  struct Output {
    std::string& text;
    std::jmp_buf too_long;
  } output{text};
  const auto take = [](const char* piece, size_t size, void* context) {
    Output& out = *static_cast<Output*>(context);
    if (out.text.append(piece, size).size() > kMaxDemangledBytes) std::longjmp(out.too_long, 1);
  };
  if (setjmp(output.too_long) != 0) return false;
  return __gcclibcxx_demangle_callback(mangled, take, &output) == 0;
}

}  // namespace

#endif

std::string isoprof::DemangleItanium(const std::string& mangled) {
#ifdef __ELF__
  if (std::string text; __gcclibcxx_demangle_callback)
    return DemangleWithinLimit(mangled.c_str(), text) ? text : "";
#endif
  constexpr int kOutOfMemory = -1;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, &status), std::free);
  if (status == kOutOfMemory) throw std::bad_alloc();
  return text ? text.get() : "";
}

#endif
