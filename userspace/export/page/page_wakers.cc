#include "export/page/page_wakers.h"

#include "profile/bounds.h"
#include "profile/wakers.h"
#include "report/json_writer.h"

namespace isoprof {

Status PageWakers::Read() {
  ISOPROF_ASSIGN(wakes_, Wakes::Read(profile_));
  return {};
}

uint32_t PageWakers::Add(const Sample& sample) {
  if (!wakes_ || wakes_->empty() || sample.state != ThreadState::kBlocked) return 0;
  const Wake* wake = wakes_->Of(sample);
  const Wake known = wake ? *wake : Wake();
  uint32_t& number = by_stack_[{wake != nullptr, known.thread, known.isolate, known.stack}];
  return number != 0 ? number : number = Define(wake);
}

uint32_t PageWakers::Define(const Wake* wake) {
  constexpr size_t kMostFunctions = 8;
  const ProfileTables& tables = profile_.tables();
  std::string item;
  JsonWriter json(item);
  json.BeginObject().Member("name", PageText(NameOfWaker(tables, wake)));
  if (wake && wake->thread != 0) json.Member("owner", owners_.Add(wake->thread, wake->isolate));
  std::vector<FunctionId> functions = OwnFunctions(tables, wake ? wake->stack : 0);
  KeepFirst(functions, kMostFunctions);
  json.Key("stack").BeginList();
  for (const FunctionId function : functions)
    json.Value(PageText(NameOfFunction(tables, function).Shown()));
  json.EndList().EndObject();
  const auto [known, is_new] =
      by_item_.try_emplace(item, static_cast<uint32_t>(by_item_.size() + 1));
  if (is_new) items_.append(items_.empty() ? "" : ",").append(item);
  return known->second;
}

}  // namespace isoprof
