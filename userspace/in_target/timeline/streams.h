// The streams, and which of them the recorders want. The caller holds the library's lock.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "in_target/region/name_table.h"
#include "in_target/region/own_region.h"

namespace isoprof {

class Streams {
 public:
  Streams(const OwnRegion& region, NameTable& names) : region_(region), names_(names) {}

  // A full table gives the stream "[too many streams]".
  uint32_t Get(std::string_view name);
  void Force(uint32_t stream, bool on);
  void UnforceAll();

  // Frees the entries of recorders that have died, and sets the flags for those that remain.
  void Review();

  // Claims an entry for the recorder that launched this process, and gives it up again.
  void ExpectRecorder(std::string_view list);
  void StopExpecting();

  // After a fork: the same streams under the same ids.
  void InheritFrom(const Streams& parent);

 private:
  uint32_t Add(isoprof_stream_entry entry);
  void ReviewOnce();

  const OwnRegion& region_;
  NameTable& names_;
  std::vector<isoprof_stream_entry> entries_{{}};
};

}  // namespace isoprof
