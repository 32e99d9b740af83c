#include "recorder/vm_readers.h"

#include <algorithm>
#include <functional>

#include "runtimes/code_logs/code_logs.h"
#include "runtimes/recipe_writer.h"

namespace isoprof {

void VmReaders::Offer(const MappedCode& code, bool is_inherited) {
  Runtime* runtime = code.module() ? code.module()->runtime() : nullptr;
  if (is_inherited && !(runtime && runtime->survives_fork())) return;
  if (runtime || IsJitdumpPath(code.mapping.path)) AddCodeLogs();
  if (runtime && logs_) {
    VmReader*& reader = runtimes_[runtime];
    threads_.Remember();
    if (!reader) reader = readers_.emplace_back(runtime->MakeReader(*this)).get();
    if (has_described_frames_) reader->OnFramesDescribed();
    if (code.module()->facts()) reader->OnFacts(code.module()->facts(), code.mapping);
  }
  for (const auto& reader : readers_) reader->OnMapping(code.mapping);
}

bool VmReaders::AddCodeLogs() {
  if (logs_) return false;
  if (const TargetFiles::View view = files_.last_view(); !view || !view->has_logs()) return false;
  VmHost& host = *this;
  logs_ = readers_.insert(readers_.begin() + (region_ ? 1 : 0), std::make_unique<CodeLogs>(host))
              ->get();
  return true;
}

Status VmReaders::AddRegion(std::unique_ptr<SharedMemory> memory, TimelineReader::Start start) {
  // The view is enough, and hundreds of VMs would take all the descriptors.
  memory->Disown();
  ISOPROF_ASSIGN(RegionView view, RegionView::Open(std::move(memory)));
  const uint32_t owner = Acquire(view->header.pid);
  if (owner != pid_ && owner != context_.system->LocalIdOf(pid_).value_or(owner))
    return Error{"its region is another process's"};
  if (region_) {
    if (Acquire(region_->region()->header.created_ns) == Acquire(view->header.created_ns))
      return {};
    region_->End(context_.now_ns, {context_.now_ns, context_.now_ns, true});
    region_ = nullptr;
    readers_.erase(readers_.begin());
  }
  VmHost& host = *this;
  auto reader = std::make_unique<RegionReader>(host, context_.regions, std::move(view), start);
  region_ = static_cast<RegionReader*>(readers_.insert(readers_.begin(), std::move(reader))->get());
  ISOPROF_TRY(context_.backend.SetRegion(pid_, region_->region().layout()));
  region_->LookForFrameLayout();
  // The fallback keeps a recipe in the region.
  return recipes_.empty() ? Status() : context_.backend.SetRecipe(pid_, JoinedRecipe());
}

isoprof_recipe VmReaders::JoinedRecipe() const {
  std::vector<const isoprof_recipe*> parts;
  for (const auto& [owner, recipe] : recipes_) parts.push_back(&recipe);
  return JoinRecipes(parts);
}

Status VmReaders::SetRecipe(const void* owner, const isoprof_recipe& recipe) {
  std::erase_if(recipes_, [&](const auto& earlier) { return earlier.first == owner; });
  if (recipe.id != 0) recipes_.emplace_back(owner, recipe);
  Status status;
  if (recipe.id != 0 && JoinedRecipe().id == 0) {
    recipes_.pop_back();
    status = Error{"its process has other VMs, and there is no room to read them all"};
  }
  if (!is_replaced_) ISOPROF_TRY(context_.backend.SetRecipe(pid_, JoinedRecipe()));
  return status;
}

void VmReaders::AnnounceDescribedFrames() {
  has_described_frames_ = true;
  for (const auto& reader : readers_) reader->OnFramesDescribed();
}

std::shared_ptr<Pending<std::vector<FunctionRange>>> VmReaders::FindFunction(uint64_t address) {
  const std::shared_ptr<const MappedCode> code = code_at_(address);
  if (!code || !code->module()) return nullptr;
  return files_.Post([module = code->module()->shared_from_this(), address,
                      offset = code->OffsetOf(address)](const TargetFiles::View&) {
    return module->ReadFunctionAround(offset, address);
  });
}

std::optional<GeneratedFunction> VmReaders::FunctionAt(uint64_t address) const {
  const bool ignores_logs =
      std::any_of(readers_.begin(), readers_.end(), std::mem_fn(&VmReader::reads_frames));
  for (const auto& reader : readers_) {
    if (ignores_logs && reader.get() == logs_) continue;
    if (const std::optional<GeneratedFunction> function = reader->FunctionAt(address))
      return function;
  }
  return std::nullopt;
}

std::optional<PointerStep> VmReaders::StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                              Cursor& at) const {
  for (const auto& reader : readers_) {
    if (const std::optional<PointerStep> step = reader->StepOut(capture, code, is_leaf, at))
      return step;
  }
  return std::nullopt;
}

// The fallback is not told when the last thread exits.
bool VmReaders::has_exited() const {
  return threads_.have_all_exited() ||
         (!context_.backend.sees_every_change() && context_.system->HasEnded(pid_));
}

int64_t VmReaders::clock_offset_ns() {
  if (!clock_offset_ns_) clock_offset_ns_ = context_.system->ClockOffsetOf(pid_);
  return *clock_offset_ns_;
}

NamedFrame VmReaders::NameLoggedCode(std::string_view logged) {
  for (const auto& reader : readers_) {
    if (std::optional<NamedFrame> named = reader->NameLoggedCode(logged)) return std::move(*named);
  }
  return {std::string(logged)};
}

}  // namespace isoprof
