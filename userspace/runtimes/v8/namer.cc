#include "runtimes/v8/namer.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/units.h"
#include "compat/clock.h"
#include "runtimes/prologue.h"
#include "runtimes/v8/positions.h"

namespace isoprof::v8 {
namespace {

constexpr int64_t kForGood = INT64_MAX / 2;
// V8 seldom frees such code, and puts other code of the same kind in its place later still.
constexpr int64_t kLifeOfStranger = 250 * kMillisecond;

// Optimized code that no fingerprint vouches for may have taken the room of other code by now.
bool IsTooLateFor(const Site& site, const std::vector<Call>& calls) {
  const Function* compiled = calls.back().function.get();
  return compiled && compiled->fingerprint != 0 && compiled->fingerprint != site.seen.fingerprint &&
         site.time_ns < MonotonicNow() - kMostLagOfRead;
}

}  // namespace

Namer::Namer(std::shared_ptr<const ByteSource> memory, std::shared_ptr<const Build> build)
    : build_(std::move(build)), memory_(std::move(memory)) {}

Namer::Owner Namer::OwnerOf(const Site& site) {
  Owner owner;
  if (site.seen.shared != 0) {
    owner.function = functions_.Find(site.seen, owner.shared);
  } else if (site.bytecode != 0) {
    // The recipe did not get this far. The closure is still the frame's if it has its bytecode.
    owner.shared = heap_.Field(site.seen.closure, heap_.layout().function_shared);
    if (functions_.BytecodeOf(owner.shared) == site.bytecode)
      owner.function = functions_.At(owner.shared);
  }
  return owner;
}

int32_t Namer::OffsetInScript(uint64_t bytecode, int64_t bytecode_offset) {
  const Layout& layout = heap_.layout();
  if (bytecode_offset < -1 || bytecode_offset >= SmallInteger(heap_.Field(bytecode, kArrayLength)))
    return -1;
  const std::optional<Position> position =
      FindPosition(heap_.Bytes(heap_.Field(bytecode, layout.bytecode_positions)), bytecode_offset,
                   layout.has_two_position_flags);
  return position ? position->offset() : -1;
}

std::vector<Call> Namer::CallsOfOptimized(const Code& code, uint64_t address) {
  std::vector<Call> calls;
  for (const InlinedCall& call : FindInlinedCalls(heap_, code, address))
    calls.push_back({functions_.At(call.shared), call.offset, call.hides_calls});
  return calls;
}

std::vector<Call> Namer::CallsOfOwner(const Code& code, uint64_t address, const Owner& owner) {
  const Layout& layout = heap_.layout();
  if (code.kind == Code::Kind::kOptimized) {
    std::vector<Call> calls = CallsOfOptimized(code, address);
    const Function* compiled = calls.back().function.get();
    if (!compiled || compiled->fingerprint != owner.function->fingerprint) calls.clear();
    return calls;
  }
  const uint64_t bytecode = functions_.BytecodeOf(owner.shared);
  if (code.kind != Code::Kind::kBaseline || bytecode == 0 ||
      heap_.Field(code.object, layout.code_data) != bytecode)
    return {};
  const std::optional<int64_t> offset =
      FindBytecodeOffset(heap_.Bytes(heap_.Field(code.object, layout.code_positions)),
                         memory_.Bytes(Heap::AddressOf(bytecode) + layout.bytecode_start,
                                       heap_.Field(bytecode, kArrayLength) >> 32),
                         build_->bytecode_sizes, address - code.start);
  return {{owner.function, OffsetInScript(bytecode, offset.value_or(Site::kUnknownOffset))}};
}

bool Namer::IsLeafStillThere(const Site& site) {
  return !site.is_leaf || memory_.Load(site.address) == site.leaf_bytes;
}

Namer::Stranger Namer::StrangerAt(const Site& site, uint64_t address) {
  const Layout& layout = heap_.layout();
  WasmModules::Found wasm = wasm_.Find(address);
  const bool is_wasm = wasm.function || site.marker == static_cast<uint64_t>(layout.wasm_marker);
  if (const std::optional<Code> code = is_wasm ? std::nullopt : FindCode(heap_, address)) {
    if (code->kind == Code::Kind::kOptimized) return {CallsOfOptimized(*code, address)};
    // Baseline code does not lead to its function.
    if (code->kind == Code::Kind::kBaseline) return {{Call()}};
    const bool is_regexp = site.marker == static_cast<uint64_t>(layout.regexp_marker);
    return {{{std::make_shared<Function>(Function{is_regexp ? "(regular expression)" : "(stub)"})}},
            is_regexp ? kLifeOfStranger : 0};
  }
  // From Node 24 on, the code through which WebAssembly calls JavaScript belongs to no module.
  if (!wasm.function && site.marker == static_cast<uint64_t>(layout.import_marker))
    return {{{std::make_shared<Function>(Function{"(stub)"})}}, kLifeOfStranger};
  if (!wasm.function && wasm_.Discover(site.isolate)) wasm = wasm_.Find(address);
  if (!wasm.function) return {};
  return {{{wasm.function}}, kLifeOfStranger, wasm.start};
}

// WebAssembly's optimized code builds a frame only where it is about to call.
bool Namer::HasBuiltFrame(uint64_t start, uint64_t address) {
  const std::string code = memory_.Bytes(start, std::min<uint64_t>(address - start, 1 << 16));
  return HasPrologue(code, heap_.layout().arch);
}

Call Namer::InterpretedCall(const Site& site, const Owner& owner) {
  if (!owner.function) return {};
  return {owner.function,
          OffsetInScript(functions_.BytecodeOf(owner.shared), site.bytecode_offset)};
}

NamedSite Namer::NameInScriptFrame(const Site& site, const Owner& owner) {
  const auto calls_at = [&](uint64_t address) {
    const std::optional<Code> code = FindCode(heap_, address);
    return code ? CallsOfOwner(*code, address, owner) : std::vector<Call>();
  };
  NamedSite only_owner{{{owner.function}}};
  if (!IsLeafStillThere(site)) return only_owner;
  if (std::vector<Call> calls = calls_at(site.address); !calls.empty())
    return {std::move(calls), kForGood};
  if (site.leaf_return == 0) return only_owner;

  // The leaf is about to build its frame, has left it, or needs none. The owner has called it.
  const std::vector<Call> callers =
      site.bytecode != 0 ? std::vector{InterpretedCall(site, owner)} : calls_at(site.leaf_return);
  if (callers.empty()) return only_owner;
  Stranger leaf = StrangerAt(site, site.address);
  if (leaf.calls.empty()) return only_owner;
  if (IsTooLateFor(site, leaf.calls)) leaf.calls = {Call()};
  leaf.calls.insert(leaf.calls.end(), callers.begin(), callers.end());
  return {std::move(leaf.calls), leaf.life_ns};
}

NamedSite Namer::NameWithoutOwner(const Site& site) {
  Stranger found = IsLeafStillThere(site) ? StrangerAt(site, site.address) : Stranger();
  if (found.calls.empty() || IsTooLateFor(site, found.calls)) return {{Call()}};
  if (site.seen.shared != 0) {
    // The function may have moved, and its code still lead to it.
    const Function* compiled = found.calls.back().function.get();
    if (!compiled || compiled->fingerprint != site.seen.fingerprint) return {{Call()}};
    return {std::move(found.calls), kForGood};
  }
  if (site.leaf_return != 0 && found.wasm_start != 0 &&
      site.marker == static_cast<uint64_t>(heap_.layout().wasm_marker) &&
      !HasBuiltFrame(found.wasm_start, site.address)) {
    const Stranger caller = StrangerAt(site, site.leaf_return);
    found.calls.push_back(caller.calls.empty() ? Call() : caller.calls.front());
  }
  return {std::move(found.calls), found.life_ns};
}

// Once a worker has gone, only the functions that were read during its life have names.
NamedSite Namer::Name(const Site& site) {
  // Enough for the largest script.
  constexpr uint64_t kAllowance = uint64_t{512} << 20;
  const bool lived = site.life.Holds(memory_);
  memory_.Allow(lived ? kAllowance : 0);
  functions_.Enter(site.isolate_key);
  NamedSite named = NameBetweenCollections(site);
  if (!lived || site.life.Holds(memory_)) return named;
  functions_.ForgetIsolate();
  return {{Call()}};
}

// An object cannot be read while the collector moves it, which takes about a millisecond.
NamedSite Namer::NameBetweenCollections(const Site& site) {
  constexpr int kMostWaits = 10;
  const auto is_collecting = [&] {
    return Tick::StateOf(memory_.Load<uint16_t>(site.isolate + heap_.layout().vm_state())) ==
           Tick::State::kCollecting;
  };
  for (int waits = 0;; ++waits) {
    NamedSite named = NameOnce(site);
    const bool is_whole =
        std::ranges::all_of(named.calls, [](const Call& call) { return !!call.function; });
    if (is_whole) return named;
    named.life_ns = std::min(named.life_ns, kLifeOfStranger);
    if (waits == kMostWaits || !is_collecting()) return named;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

NamedSite Namer::NameOnce(const Site& site) {
  const Owner owner = OwnerOf(site);
  if (site.address == 0)
    return {{InterpretedCall(site, owner)}, owner.function && site.seen.shared != 0 ? kForGood : 0};
  NamedSite named = owner.function ? NameInScriptFrame(site, owner) : NameWithoutOwner(site);
  if (site.seen.shared == 0) named.life_ns = std::min(named.life_ns, kLifeOfStranger);
  return named;
}

}  // namespace isoprof::v8
