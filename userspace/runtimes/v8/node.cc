// Node.js as a runtime.
#include "base/text.h"
#include "runtimes/runtime.h"
#include "runtimes/v8/build.h"
#include "runtimes/v8/node_reader.h"
#include "runtimes/v8/tags.h"

namespace isoprof {
namespace {

class NodeRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override { added_ = v8::PrepareNode(launch); }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>& binary) const override {
    constexpr uint64_t kSmallestNode = 20 << 20;
    const std::string_view name = BaseName(file.path);
    // A single executable application is Node under another name.
    return name == "node" || name == "nodejs" || name.starts_with("libnode.so") ||
           (file.size >= kSmallestNode && !binary->ExportedNumbers({"nodedbg_"}).empty());
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile& file,
                                            const Binary& binary) const override {
    return v8::Build::Of(file, binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& node) const override {
    using enum Finding::Level;
    const auto* build = static_cast<const v8::Build*>(node.facts);
    const std::string logs = std::string("start it with ") + v8::kLogFlags;
    if (!build) return {{kLimit, "Node, which exports no description of V8: native frames", logs}};
    if (!build->layout)
      return {{kLimit, build->name + " cannot be read: " + build->why_unreadable, logs}};
    if (const auto memory = node.files.OpenMemory(node.pid); !memory.ok()) {
      return {{kLimit, build->name + " cannot be read: " + memory.error().message,
               "run isoprof with sudo"}};
    }
    std::vector<Finding> findings = {
        {kFine, build->name + ": JavaScript with lines, inlined calls and source maps; "
                              "WebAssembly; isolates and VM tags"},
        {kLimit, "a Node that already runs gives no timeline",
         "launch it with `isoprof record -- node ...`"}};
    if (build->layout->node_major == 24) {
      findings.push_back({kLimit, "the code of its middle tier has no lines or inlined calls",
                          "start it with --no-maglev"});
    }
    return findings;
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return v8::MakeNodeReader(host, added_);
  }

  std::string_view TagOf(std::string_view function) const override {
    return v8::TagOfFunction(function);
  }

  bool generates_code_of_files() const override { return true; }

 private:
  v8::NodeAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeNodeRuntime() { return std::make_unique<NodeRuntime>(); }

}  // namespace isoprof
