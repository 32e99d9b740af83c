#include "recorder/loaded_module.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/text.h"
#include "compat/clock.h"
#include "symbols/function_parts.h"

namespace isoprof {
namespace {

CodeFacts UnreadAt(uint64_t offset) { return {.address = offset, .is_unread = true}; }

// Returns false if the answer takes a read, and `may_read` is not set.
bool LookUp(const OpenedBinary& opened, uint64_t offset, bool may_read, CodeFacts& facts) {
  Binary& binary = *opened.binary;
  facts.address = binary.AddressOfOffset(offset);
  if (!facts.address) return true;
  if (may_read) {
    facts.rule = binary.FindRule(*facts.address);
  } else if (!binary.FindRuleAtHand(*facts.address, facts.rule)) {
    return false;
  }
  facts.is_generated = binary.IsGeneratedCode(*facts.address);
  std::optional<uint64_t> start = binary.FunctionStart(*facts.address);
  const bool has_frame_pointer = opened.runtime && opened.runtime->generates_code_of_files();
  if (!facts.rule && (!has_frame_pointer || facts.is_generated) && binary.infers_rules()) {
    if (!may_read) return false;
    facts.inferred = std::make_shared<InferredRules>(binary.Infer(*facts.address));
    start = facts.inferred->function_start;
  }
  if (start) facts.past_start = *facts.address - *start;
  return true;
}

}  // namespace

LoadedModule::LoadedModule(std::string path, Result<OpenedBinary> opened)
    : path_(std::move(path)), last_use_ns_(MonotonicNow()) {
  if (!opened.ok()) {
    Fail(opened.error().message);
    return;
  }
  build_id_ = opened->binary->build_id();
  arch_ = opened->binary->arch();
  runtime_ = opened->runtime;
  facts_ = opened->facts;
  size_ = opened->size;
  opened_ = std::make_shared<OpenedBinary>(std::move(*opened));
}

std::string LoadedModule::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void LoadedModule::Fail(const std::string& why) {
  Close();
  const std::lock_guard lock(mutex_);
  if (trouble_.empty()) trouble_ = why;
  has_trouble_ = true;
}

void LoadedModule::AddOpener(Opener opener) {
  last_use_ns_ = MonotonicNow();
  std::unique_lock lock(mutex_);
  std::vector<Opener> openers = openers_;
  lock.unlock();
  // With one, there is room for both anyway.
  if (openers.size() == 2)
    openers.erase(openers.begin() + (openers.front().is_still_mapped() ? 1 : 0));
  openers.push_back(std::move(opener));
  lock.lock();
  openers_.swap(openers);
}

void LoadedModule::Close() {
  std::shared_ptr<OpenedBinary> closing;
  const std::lock_guard lock(mutex_);
  closing.swap(opened_);
}

Result<std::shared_ptr<OpenedBinary>> LoadedModule::Open() {
  last_use_ns_ = MonotonicNow();
  std::unique_lock lock(mutex_);
  if (opened_) return opened_;
  const std::vector<Opener> openers = openers_;
  lock.unlock();
  Result<OpenedBinary> again = openers.back().open(*this);
  if (!again.ok() && openers.size() == 2) again = openers.front().open(*this);
  ISOPROF_ASSIGN(OpenedBinary opened, std::move(again));
  const auto shared = std::make_shared<OpenedBinary>(std::move(opened));
  lock.lock();
  if (!opened_) opened_ = shared;
  return opened_;
}

bool LoadedModule::Read(const std::function<void(const OpenedBinary&)>& read) {
  if (has_trouble_) return false;
  try {
    const Result<std::shared_ptr<OpenedBinary>> opened = Open();
    if (!opened.ok()) return Fail(opened.error().message), false;
    read(**opened);
    if (!(*opened)->is_unchanged())
      Fail(Printable(path_) + " was overwritten or touched while it was in use");
  } catch (const std::bad_alloc&) {
    has_trouble_ = true;
    Fail("there was no memory left to read " + Printable(path_));
  }
  return !has_trouble_;
}

CodeFacts LoadedModule::ReadFacts(uint64_t offset) {
  // Held until the file is known to be unchanged, since the read leaves tables for SiteAt().
  const std::lock_guard lock(rules_mutex_);
  CodeFacts facts;
  const auto read = [&](const OpenedBinary& opened) { LookUp(opened, offset, true, facts); };
  return Read(read) ? facts : UnreadAt(offset);
}

std::vector<FunctionRange> LoadedModule::ReadFunctionAround(uint64_t offset, uint64_t mapped_at) {
  const std::lock_guard lock(rules_mutex_);
  std::vector<FunctionRange> parts;
  const auto read = [&](const OpenedBinary& opened) {
    const uint64_t address = opened.binary->AddressOfOffset(offset).value_or(0);
    for (const auto& [start, end] : PartsOfFunction(*opened.binary, address))
      parts.push_back({mapped_at - address + start, mapped_at - address + end});
  };
  return Read(read) ? parts : std::vector<FunctionRange>();
}

std::vector<AddressName> LoadedModule::ReadNames(const std::vector<uint64_t>& addresses) {
  const std::lock_guard lock(names_mutex_);
  named_ns_ = MonotonicNow();
  std::vector<AddressName> names;
  const auto read = [&](const OpenedBinary& opened) {
    for (const uint64_t address : addresses) names.push_back(opened.binary->Name(address));
  };
  if (!Read(read)) names.clear();
  return names;
}

void LoadedModule::DropNamesOlderThan(int64_t time_ns) {
  const std::unique_lock names_lock(names_mutex_, std::try_to_lock);
  if (!names_lock || named_ns_ >= time_ns) return;
  named_ns_ = INT64_MAX;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<OpenedBinary> opened = opened_;
  lock.unlock();
  if (opened) opened->binary->DropNames();
}

std::optional<CodeSite> LoadedModule::SiteAt(uint64_t offset) {
  if (offset == FlatMap<CodeSite>::kNoKey) return CodeSite();
  if (const CodeSite* site = sites_.Find(offset)) return *site;
  if (has_trouble_) return Learn(offset, UnreadAt(offset));
  const std::unique_lock rules_lock(rules_mutex_, std::try_to_lock);
  if (!rules_lock) return std::nullopt;
  // With no copy of the pointer, this thread is never the one that closes the file.
  const std::lock_guard lock(mutex_);
  CodeFacts facts;
  if (!opened_ || !LookUp(*opened_, offset, false, facts)) return std::nullopt;
  last_use_ns_ = MonotonicNow();
  return Learn(offset, std::move(facts));
}

CodeSite LoadedModule::Learn(uint64_t offset, CodeFacts facts) {
  if (const CodeSite* known = sites_.Find(offset)) return *known;
  if (!facts.address) return sites_[offset] = CodeSite::Of(nullptr, arch_);
  return Index(*places_.emplace_back(
      std::make_unique<CodePlace>(CodePlace{this, offset, std::move(facts)})));
}

CodeSite LoadedModule::Index(CodePlace& place) {
  CodeSite site = CodeSite::Of(place.facts.rule ? &*place.facts.rule : nullptr, arch_);
  site.place = &place;
  return sites_[place.offset] = site;
}

bool LoadedModule::DropColdSites(const Tables& tables) {
  // About 40 MB of rules.
  constexpr size_t kMostSites = 100'000;
  const size_t before = places_.size();
  // A file that has trouble could not give them again.
  if (!has_trouble_) {
    std::erase_if(places_, [&](const std::unique_ptr<CodePlace>& place) {
      return !place->is_new && place->location.generation + 1 < tables.generation();
    });
  }
  if (places_.size() > kMostSites / 4 * 3) places_.clear();
  most_sites_ = std::max(kFewSites, places_.size() / 3 * 4);
  for (const auto& place : places_) place->is_new = false;
  if (places_.size() == before) return false;
  sites_.Clear();
  for (const auto& place : places_) Index(*place);
  return true;
}

ModuleId LoadedModule::Id(Tables& tables, bool is_unread) {
  CachedId& id = ids_[is_unread];
  if (tables.Renew(id))
    tables.sink().OnModule({id.id, tables.String(path_), is_unread ? 0 : tables.String(build_id_)});
  return id.id;
}

}  // namespace isoprof
