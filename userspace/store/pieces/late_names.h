// Names come some time after the samples. This listens on after a piece has ended, and sends it
// the names of its own locations, and nothing else.
#pragma once

#include "store/memory/definitions.h"

namespace isoprof {

class LateNames final : public RecordSink {
 public:
  LateNames(LocationId newest, RecordSink& piece) : newest_(newest), piece_(piece) {}

  void OnString(StringId id, std::string_view text) override { later_.OnString(id, text); }
  void OnModule(const Module& module) override { later_.OnModule(module); }
  void OnLocation(const Location& location) override;
  void OnForget() override { later_ = {}; }

 private:
  void Need(StringId id);

  const LocationId newest_;
  RecordSink& piece_;
  Definitions later_;  // what the piece has not heard
  FlatMap<bool> sent_;
};

}  // namespace isoprof
