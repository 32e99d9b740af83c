// Shows samples and events to the host's callbacks, as the structs of isoprof.h. What these return
// points into the viewer and the definitions, and is valid until the next call.
#pragma once

#include <string>
#include <vector>

#include "isoprof/isoprof.h"
#include "model/capture.h"
#include "store/memory/definitions.h"

namespace isoprof {

isoprof_registers RegistersOfCapture(const Capture& capture);

class Viewer {
 public:
  explicit Viewer(const Definitions& definitions, Unit unit = Unit::kNanoseconds)
      : definitions_(definitions), unit_(unit) {}

  isoprof_sample View(const Sample& sample);
  isoprof_event View(const Event& event);

  // False if the symbolizer has yet to name a frame of the last sample.
  bool was_named() const { return was_named_; }

 private:
  const char* Text(StringId id) const { return definitions_.StringOf(id).c_str(); }

  const Definitions& definitions_;
  const Unit unit_;
  StackId stack_ = 0;  // that `frames_` show
  bool was_named_ = false;
  std::vector<isoprof_frame> frames_;
  std::vector<std::string> texts_;
  std::vector<const char*> keys_;
  std::vector<isoprof_arg> args_;
};

}  // namespace isoprof
