// The runtimes that are recognized and cannot be read. Each gets a note, so that nobody takes its
// native frames for the whole answer.
#include <algorithm>
#include <set>
#include <utility>

#include "runtimes/runtime.h"

namespace isoprof {
namespace {

struct UnreadKind {
  std::string_view name;
  std::string_view symbol;  // that its file exports
  std::string_view advice;
};

constexpr UnreadKind kUnreadKinds[] = {
    {".NET", "coreclr_initialize",
     "start it with DOTNET_PerfMapEnabled=1 for a perf map of its methods"},
    {"PHP", "zend_execute_ex",
     "with its JIT on, -d opcache.jit_debug=16 gives a perf map of the compiled code"},
    {"LuaJIT", "luaJIT_setmode",
     "a build with -DLUAJIT_USE_PERFTOOLS gives a perf map of its traces"},
    {"Perl", "Perl_runops_standard", "it has no perf map"},
};

const UnreadKind* UnreadKindOf(const Binary& binary) {
  const auto* kind = std::ranges::find_if(kUnreadKinds, [&](const UnreadKind& known) {
    return binary.FindExport(known.symbol).has_value();
  });
  return kind == std::end(kUnreadKinds) ? nullptr : kind;
}

struct UnreadFile : RuntimeFacts {
  UnreadFile(const UnreadKind& of, FileSection code) : kind(of), text(code) {}

  const UnreadKind& kind;
  FileSection text;
};

class UnreadReader final : public VmReader {
 public:
  explicit UnreadReader(VmHost& host) : host_(host) {}

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) override {
    const auto& file = static_cast<const UnreadFile&>(*facts);
    if (MapsSection(code, file.text) && files_.size() < std::size(kUnreadKinds))
      files_.push_back({&file.kind, code.start, code.end});
  }

  // Many programs link a runtime that they hardly use.
  void Describe(const UnwoundCapture& unwound, Sample&, std::vector<ScriptFrame>&) override {
    for (const Mapped& file : files_) {
      const auto is_its_own = [&](const UnwoundFrame& frame) {
        return frame.address >= file.start && frame.address < file.end;
      };
      if (std::ranges::none_of(unwound.frames, is_its_own)) continue;
      ran_.insert(file.kind);
    }
  }

  // A trace of LuaJIT's has no caller that could be found.
  void OnStackInGeneratedCode(const Capture&) override {
    if (files_.size() == 1) ran_.insert(files_[0].kind);
  }

  int64_t Checkpoint(int64_t now_ns, int64_t) override { return Explain(), now_ns; }
  bool End(int64_t, const ReaderRound&) override { return Explain(), true; }

 private:
  struct Mapped {
    const UnreadKind* kind;
    uint64_t start, end;
  };

  void Explain() {
    for (const UnreadKind* kind : std::exchange(ran_, {})) {
      host_.tables().Note(std::string(kind->name) + " cannot be read, and has only " +
                          (host_.HasLoggedCode() ? "native frames and what its perf map names"
                                                 : "native frames; " + std::string(kind->advice)));
    }
  }

  VmHost& host_;
  std::vector<Mapped> files_;
  std::set<const UnreadKind*> ran_;
};

class UnreadRuntime final : public Runtime {
 public:
  bool Claim(const RuntimeFile&, std::unique_ptr<Binary>& binary) const override {
    return UnreadKindOf(*binary) != nullptr;
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    const UnreadKind* kind = UnreadKindOf(binary);
    return kind ? std::make_shared<UnreadFile>(*kind, binary.SectionNamed(".text")) : nullptr;
  }

  std::vector<Finding> Examine(const ExaminedRuntime& runtime) const override {
    if (!runtime.facts) return {};
    const UnreadKind& kind = static_cast<const UnreadFile&>(*runtime.facts).kind;
    return {{Finding::Level::kLimit, std::string(kind.name) + " cannot be read: native frames",
             std::string(kind.advice)}};
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return std::make_unique<UnreadReader>(host);
  }

  bool survives_fork() const override { return true; }
};

}  // namespace

std::unique_ptr<Runtime> MakeUnreadRuntime() { return std::make_unique<UnreadRuntime>(); }

}  // namespace isoprof
