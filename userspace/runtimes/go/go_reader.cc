#include "runtimes/go/go_reader.h"

#include "runtimes/go/labels.h"
#include "runtimes/go/stack.h"
#include "runtimes/hosted_reader.h"

namespace isoprof::go {
namespace {

class GoReader final : public HostedReader {
 public:
  using HostedReader::HostedReader;

  void OnFacts(const std::shared_ptr<const RuntimeFacts>& facts, const Mapping& code) override {
    const auto program = std::static_pointer_cast<const Program>(facts);
    if (program_ || !MapsSection(code, program->text)) return;
    program_ = program;
    bias_ = BiasOf(program->text, code);
    shortcoming_ = program->shortcoming;
    if (!program->layout) return;
    const isoprof_recipe recipe = WriteRecipe(*program->layout);
    recipe_id_ = recipe.id;
    if (const Status set = host().SetRecipe(this, recipe); !set.ok())
      shortcoming_ = set.error().message;
    labels_.emplace(host(), FileSection{.address = program->constants.address + bias_,
                                        .size = program->constants.size});
  }

  const Errand* Awaits(const Capture& capture, CodeMap&) override {
    return labels_ ? labels_->Awaits(TickOf(capture)) : nullptr;
  }

  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap&, bool is_leaf,
                                     Cursor& at) override {
    const std::optional<Function> function = FunctionAround(at.pc - !is_leaf);
    if (!function || program_->arch != Arch::kX86_64) return std::nullopt;
    return StepOutOfSwitch(*program_, bias_, *function, capture, TickOf(capture), is_leaf, at);
  }

  void Describe(const UnwoundCapture& unwound, Sample& sample, std::vector<ScriptFrame>&) override {
    if (!shortcoming_.empty()) {
      Note(program_->name +
           (program_->functions ? " has names, but no goroutines: "
                                : " cannot be read, so a stripped program has no names: ") +
           shortcoming_);
    }
    const Tick tick = TickOf(unwound.capture);
    // The scheduler sets the next goroutine before it leaves.
    const std::optional<Function> root =
        unwound.frames.empty() ? std::nullopt : FunctionAround(unwound.frames.back().address);
    if ((root && root->name == "runtime.mcall") || sample.isolate != 0 || !labels_) return;
    sample.user_tag = host().tables().String(labels_->TagOf(tick));
    const std::optional<Function> start = StartOf(tick, unwound.frames);
    if (!start) return;
    std::string name = ShownName(start->name);
    // All the instances of a generic function are one. Viewers keep 53 bits of a number.
    const uint64_t key = std::hash<std::string>()(name) >> 12;
    sample.isolate = IdOf({key, std::move(name)});
    sample.role = Role::kMutator;
  }

  // Go's tracebacks leave out the wrappers that its compiler makes.
  bool Replace(const UnwoundCapture& unwound, size_t index, std::vector<LocationId>&) override {
    if (index == 0 || !program_ || !program_->functions) return false;
    const uint64_t address = unwound.frames[index].address - bias_;
    if (address - program_->text.address >= program_->text.size) return false;
    if (const bool* known = is_hidden_.Find(address)) return *known;
    const std::optional<Function> function = program_->functions->Find(address);
    return is_hidden_[address] = function && function->is_wrapper &&
                                 !program_->functions->IsInlined(*function, address);
  }

 private:
  std::optional<Function> StartOf(const Tick& tick, std::span<const UnwoundFrame> frames) const {
    const FunctionTable& table = *program_->functions;
    const uint64_t entry = table.Unwrap(tick.start - bias_);
    std::optional<Function> start = table.Find(entry);
    if (!start || start->start != entry) return std::nullopt;
    if (!start->is_wrapper) return start;
    // For a method of an interface, or a function in a variable, only the stack tells.
    if (frames.size() < 2 ||
        frames[frames.size() - 2].address - bias_ - entry >= start->end - entry)
      return std::nullopt;
    for (size_t i = frames.size() - 1; i-- > 0;) {
      start = FunctionAround(frames[i].address);
      if (!start || !start->is_wrapper || table.IsInlined(*start, frames[i].address - bias_))
        return start;
    }
    return std::nullopt;
  }

  Tick TickOf(const Capture& capture) const {
    return Tick(FindingsOf(capture.findings, recipe_id_));
  }

  std::optional<Function> FunctionAround(uint64_t address) const {
    return program_ && program_->functions ? program_->functions->Find(address - bias_)
                                           : std::nullopt;
  }

  std::shared_ptr<const Program> program_;
  uint64_t bias_ = 0;
  uint64_t recipe_id_ = 0;
  std::string shortcoming_;
  std::optional<Labels> labels_;
  FlatMap<bool> is_hidden_;  // by the address of a call
};

}  // namespace

std::unique_ptr<VmReader> MakeGoReader(VmHost& host) { return std::make_unique<GoReader>(host); }

}  // namespace isoprof::go
