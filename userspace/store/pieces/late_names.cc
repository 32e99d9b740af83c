#include "store/pieces/late_names.h"

#include <utility>

#include "store/pieces/splitter.h"

namespace isoprof {

void LateNames::Need(StringId id) {
  const std::string& text = later_.StringOf(id);
  if (!text.empty() && !std::exchange(sent_[id], true)) piece_.OnString(id, text);
}

void LateNames::OnLocation(const Location& location) {
  if (IsNewer(location.id, newest_)) return;
  if (const Module module = later_.ModuleOf(location.module); module.id != 0) {
    Need(module.path);
    Need(module.build_id);
    piece_.OnModule(module);
  }
  Need(location.vm_tag);
  for (const Frame& frame : location.frames) {
    for (const StringId id : {frame.function, frame.file, frame.function_file, frame.signature})
      Need(id);
  }
  piece_.OnLocation(location);
}

}  // namespace isoprof
