// The adapter for HotSpot.
#include "base/text.h"
#include "runtimes/adapter.h"

namespace isoprof {
namespace {

constexpr char kJavaVariable[] = "JAVA_TOOL_OPTIONS";
constexpr char kJavaFrameFlag[] = "-XX:+PreserveFramePointer";
constexpr char kJavaMapFlags[] = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";

struct JavaAdditions {
  std::string flags;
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
    if (!added_.flags.empty())
      Note("Java: added to " + std::string(kJavaVariable) + ": " + added_.flags + kHowToTurnOff);
    if (!host().is_new()) {
      Note(std::string("Java: stacks are whole only with ") + kJavaFrameFlag +
           ", which `isoprof record -- COMMAND` adds");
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
    added_.map = !launch.Mentions(kJavaVariable, "DumpPerfMapAtExit");
    added_.flags = std::string("-XX:+IgnoreUnrecognizedVMOptions ") + kJavaFrameFlag;
    if (added_.map) added_.flags.append(" ").append(kJavaMapFlags);
    // The user's own come last, and so prevail.
    launch.SetVariable(kJavaVariable,
                       std::string(Trim(added_.flags + " " + launch.Variable(kJavaVariable))));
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
