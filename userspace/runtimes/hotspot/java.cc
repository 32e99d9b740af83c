// The adapter for HotSpot.
#include "base/text.h"
#include "runtimes/adapter.h"

namespace isoprof {
namespace {

constexpr char kJavaVariable[] = "JAVA_TOOL_OPTIONS";
constexpr char kJavaFrameFlag[] = "-XX:+PreserveFramePointer";
constexpr char kJavaMapFlags[] = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";

struct JavaAdditions {
  std::string said;
  bool map = false;
};

class JavaReader final : public Adapter {
 public:
  JavaReader(VmHost& host, const JavaAdditions& added) : Adapter(host), added_(added) {}

  // "int a.B.method(int, long)", or the name of a stub.
  std::optional<NamedFrame> NameLoggedCode(std::string_view logged) override {
    const size_t open = logged.find('(');
    const size_t space = logged.find(' ');
    const std::string_view method =
        space < open && logged.ends_with(')') ? logged.substr(space + 1, open - space - 1) : "";
    return NamedFrame{std::string(method.find('.') != std::string_view::npos ? method : logged)};
  }

  void Finish() override {
    if (!added_.said.empty()) Note("Java: added " + added_.said + kHowToTurnOff);
    if (!host().is_new() || added_.said.empty()) {
      Note(std::string("Java: stacks are whole only with ") + kJavaFrameFlag +
           ", which `isoprof record -- java ...` adds; behind a script, --runtime-flags does");
    }
    if (!host().HasLoggedCode()) {
      Note(
          "Java: compiled methods have no names. They come from Java 17 or later: when a launched "
          "command exits, or if `jcmd PID Compiler.perfmap` runs before the recording ends");
    }
    if (added_.map && host().is_new()) RemoveLater(PerfMapPath(host().local_pid()));
  }

 private:
  const JavaAdditions& added_;
};

class JavaRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override {
    if (!launch.adds_all() && BaseName(launch.program()) != "java") return;
    added_.map = !launch.Mentions(kJavaVariable, "DumpPerfMapAtExit");
    std::string flags = std::string("-XX:+IgnoreUnrecognizedVMOptions ") + kJavaFrameFlag;
    if (added_.map) flags.append(" ").append(kJavaMapFlags);
    // The user's own come last, and so prevail. The JVM prints a line about the variable.
    if (launch.adds_all()) {
      launch.SetVariable(kJavaVariable,
                         std::string(Trim(flags + " " + launch.Variable(kJavaVariable))));
      added_.said = "to " + std::string(kJavaVariable) + ": " + flags;
    } else {
      const std::vector<std::string_view> views = Split(flags, " ");
      const std::vector<std::string> words(views.begin(), views.end());
      launch.arguments().insert(launch.arguments().begin() + 1, words.begin(), words.end());
      added_.said = flags;
    }
  }

  std::vector<Finding> Examine(const RuntimeFacts*, const FileView&, uint32_t) const override {
    return {{Finding::Level::kLimit,
             std::string("Java: no isolates, and whole stacks only with ") + kJavaFrameFlag,
             "for names, run `jcmd PID Compiler.perfmap` before the recording ends"}};
  }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>&) const override {
    return BaseName(file.path) == "libjvm.so";
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return std::make_unique<JavaReader>(host, added_);
  }

 private:
  JavaAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeJavaRuntime() { return std::make_unique<JavaRuntime>(); }

}  // namespace isoprof
