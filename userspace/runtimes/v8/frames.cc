#include "runtimes/v8/frames.h"

#include <cstring>

#include "runtimes/v8/tags.h"
#include "unwind/frame_pointer.h"

namespace isoprof::v8 {

// One frame of one capture. Builtins, and any code at its first and last instructions, may have no
// frame record of their own. The record at the frame pointer is then their caller's, and the
// unwinder has passed over that caller, so it is added here.
class Frames::One {
 public:
  One(Frames& frames, const UnwoundCapture& unwound, size_t index, const RunningIsolate& isolate,
      LifeSign life)
      : frames_(frames),
        layout_(*frames.build_->layout),
        unwound_(unwound),
        header_(unwound.capture.header),
        frame_(unwound.frames[index]),
        is_leaf_(index == 0),
        has_record_(index + 1 == unwound.frames.size() ||
                    unwound.frames[index + 1].fp != frame_.fp),
        isolate_(isolate),
        stack_(header_.stack_address, unwound.capture.stack),
        site_{.isolate = isolate.address,
              .isolate_key = isolate.key,
              .life = life,
              .time_ns = static_cast<int64_t>(header_.time_ns)} {}

  bool AddTo(std::vector<LocationId>& locations, Tick& tick) {
    const std::optional<uint32_t> builtin = BuiltinAt(frame_.address);
    if (!builtin && frame_.place) return false;
    ReadRecord(tick);
    if (!builtin) return locations.push_back(NameGenerated()), true;

    const Part part = frames_.parts_[*builtin];
    const bool is_script = site_.seen.closure != 0;
    const bool may_have_caller =
        is_script || site_.marker == static_cast<uint64_t>(layout_.wasm_marker);
    const bool owns_record = part == Part::kHandler || (part == Part::kTrampoline && !is_leaf_);
    const uint64_t caller = may_have_caller && !owns_record ? FindReturnAddress(kMostPushes) : 0;
    if (part != Part::kOther && is_script && caller == 0) {
      NoteBytecode(is_leaf_);
      return locations.push_back(Location()), true;
    }
    // A handler's time is that of the function that it interprets, which is the next frame.
    if (part != Part::kHandler) locations.push_back(frames_.LocationOfBuiltin(*builtin));
    if (!may_have_caller || (!is_script && caller == 0)) return true;
    if (IsInInterpreter(caller)) {
      NoteBytecode(false);
    } else if (caller != 0 && !BuiltinAt(caller)) {
      // An exit's own call into the deoptimizer returns to the next exit.
      site_.address =
          caller - frames_.build_->builtins[*builtin].starts_with("DeoptimizationEntry");
    }
    if (is_script || site_.address != 0) locations.push_back(Location());
    return true;
  }

 private:
  static constexpr uint64_t kMostPushes = 32;

  std::optional<uint32_t> BuiltinAt(uint64_t address) const {
    return isolate_.builtins->At(address);
  }

  bool IsInInterpreter(uint64_t address) const {
    const std::optional<uint32_t> builtin = BuiltinAt(address);
    return builtin && frames_.parts_[*builtin] != Part::kOther;
  }

  // 0 for a slot that the function has not pushed yet.
  uint64_t Slot(int offset) const {
    const uint64_t address = frame_.fp + offset;
    return has_record_ && address >= frame_.sp ? stack_.Load(address).value_or(0) : 0;
  }

  void ReadRecord(Tick& tick) {
    const uint64_t marker = Slot(layout_.frame_marker);
    const uint64_t closure = Slot(layout_.frame_function);
    if (!IsPointer(marker)) site_.marker = marker;
    if (!IsPointer(marker) || !IsPointer(closure)) return;
    if (const Sighting seen = tick.Find(closure); seen.has_source()) site_.seen = seen;
  }

  // The address within the call that a function without a record returns to, or 0.
  uint64_t FindReturnAddress(uint64_t most_pushes) const {
    const auto is_v8 = [&](uint64_t address) {
      if (BuiltinAt(address)) return true;
      if (!TargetMemory::IsPlausible(address)) return false;
      const CodeSite& site = unwound_.code.At(address);
      return site.step == CodeSite::Step::kNoRule && !site.place;
    };
    if (!has_record_) return 0;
    if (layout_.arch != Arch::kX86_64) {
      const uint64_t link = header_.registers[RegistersOf(layout_.arch).return_address] &
                            CodeAddressMask(layout_.arch);
      return is_leaf_ && is_v8(link - 1) ? link - 1 : 0;
    }
    for (uint64_t at = frame_.sp; at < frame_.fp && at <= frame_.sp + 8 * most_pushes; at += 8) {
      if (const uint64_t address = stack_.Load(at).value_or(0) - 1; is_v8(address)) return address;
    }
    return 0;
  }

  // The frame has the offset of the last bytecode that made a call, and a register has the present
  // one.
  void NoteBytecode(bool is_running) {
    site_.bytecode = Slot(layout_.frame_bytecode);
    const uint64_t saved = Slot(layout_.frame_offset);
    if (!IsPointer(site_.bytecode) || IsPointer(saved)) return;
    if (is_running && header_.registers[layout_.bytecode_register] != site_.bytecode) return;
    const auto from_pointer = is_running
                                  ? static_cast<int64_t>(header_.registers[layout_.offset_register])
                                  : SmallInteger(saved);
    if (from_pointer > 0 && from_pointer <= INT32_MAX)
      site_.bytecode_offset = from_pointer + 1 - layout_.bytecode_start;
  }

  LocationId NameGenerated() {
    site_.address = frame_.address;
    site_.is_leaf = is_leaf_;
    if (!is_leaf_) return Location();
    std::memcpy(&site_.leaf_bytes, header_.code, sizeof site_.leaf_bytes);
    site_.leaf_return = FindReturnAddress(0);
    if (site_.seen.closure != 0 && IsInInterpreter(site_.leaf_return)) NoteBytecode(false);
    return Location();
  }

  LocationId Location() { return frames_.sites_.LocationOf(site_); }

  Frames& frames_;
  const Layout& layout_;
  const UnwoundCapture& unwound_;
  const isoprof_capture& header_;
  const UnwoundFrame& frame_;
  const bool is_leaf_;
  const bool has_record_;  // as far as the unwinder could tell
  const RunningIsolate& isolate_;
  const StackCopy stack_;
  Site site_;
};

Frames::Frames(VmHost& host, std::shared_ptr<const Build> build,
               std::shared_ptr<const ByteSource> memory)
    : tables_(host.tables()),
      build_(std::move(build)),
      locations_(build_->builtins.size()),
      sites_(host, std::make_shared<Namer>(std::move(memory), build_)) {
  for (const std::string& name : build_->builtins) {
    const bool is_trampoline =
        name.starts_with("InterpreterEntryTrampoline") || name.starts_with("InterpreterEnterAt");
    parts_.push_back(parts_.size() >= build_->first_handler ? Part::kHandler
                     : is_trampoline                        ? Part::kTrampoline
                                                            : Part::kOther);
  }
}

bool Frames::Replace(const UnwoundCapture& unwound, size_t index, const RunningIsolate& isolate,
                     LifeSign life, Tick& tick, std::vector<LocationId>& locations) {
  return One(*this, unwound, index, isolate, life).AddTo(locations, tick);
}

// Under the name that a symbol table gives it.
LocationId Frames::LocationOfBuiltin(uint32_t builtin) {
  CachedId& location = locations_[builtin];
  if (tables_.IsCurrent(location)) return location.id;
  if (tables_.Renew(module_)) {
    tables_.sink().OnModule(
        {module_.id, tables_.String(build_->path), tables_.String(build_->build_id)});
  }
  const std::string name = "Builtins_" + build_->builtins[builtin];
  const Frame frame{tables_.String(name)};
  location = tables_.Cache(tables_.AddLocation({.module = module_.id,
                                                .frames = {&frame, 1},
                                                .has_symbol = true,
                                                .vm_tag = tables_.String(TagOfFunction(name))}));
  return location.id;
}

}  // namespace isoprof::v8
