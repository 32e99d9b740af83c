#include "api/recording/views.h"

#include <algorithm>

namespace isoprof {

isoprof_registers RegistersOfCapture(const Capture& capture) {
  const ArchRegisters names = RegistersOf(capture.arch());
  const auto& general = capture.header.registers;
  isoprof_registers registers{capture.header.pc, general[names.sp], general[names.fp],
                              capture.arch() == Arch::kX86_64 ? 0 : general[names.return_address]};
  std::copy_n(general, capture.arch() == Arch::kX86_64 ? 16 : kRegisterCount, registers.general);
  return registers;
}

isoprof_sample Viewer::View(const Sample& sample) {
  if (sample.stack != stack_ || !was_named_) {
    stack_ = sample.stack;
    was_named_ = true;
    frames_.clear();
    ptrdiff_t scripts = 0;  // the frames that were added last, in a row
    for (Stack stack = definitions_.StackOf(stack_); stack.id != 0;
         stack = definitions_.StackOf(stack.caller)) {
      const Location location = definitions_.LocationOf(stack.location);
      const Module module = definitions_.ModuleOf(location.module);
      const auto kind = static_cast<uint32_t>(location.kind);
      for (const Frame& frame : location.frames) {
        frames_.push_back({Text(frame.function), Text(frame.file), Text(module.path),
                           location.address, frame.line, kind});
      }
      // The calls that are inlined into a native frame are callees of the script frames in it.
      if (location.kind == FrameKind::kNative && location.frames.size() > 1) {
        const auto inlined = frames_.end() - static_cast<ptrdiff_t>(location.frames.size());
        std::rotate(inlined - scripts, inlined, frames_.end() - 1);
      }
      scripts = location.kind == FrameKind::kInterpreted ? scripts + 1 : 0;
      if (!location.frames.empty()) continue;
      frames_.push_back({"", "", Text(module.path), location.address, 0, kind});
      was_named_ = false;
    }
  }
  const Isolate isolate = definitions_.IsolateOf(sample.isolate);
  const Thread thread = definitions_.ThreadOf(sample.thread);
  return {.size = sizeof(isoprof_sample),
          .time_ns = sample.time_ns,
          .weight_ns = unit_ == Unit::kNanoseconds ? sample.weight : 0,
          .isolate = isolate.handle,
          .isolate_name = Text(isolate.name),
          .thread_name = Text(thread.name),
          .vm_tag = Text(sample.vm_tag),
          .user_tag = Text(sample.user_tag),
          .tid = thread.tid,
          .cpu = sample.cpu,
          .role = static_cast<uint32_t>(sample.role),
          .state = static_cast<uint32_t>(sample.state),
          .frames = frames_.data(),
          .frame_count = frames_.size(),
          .weight_bytes = unit_ == Unit::kBytes ? sample.weight : 0};
}

isoprof_event Viewer::View(const Event& event) {
  keys_.clear();
  args_.clear();
  texts_.clear();
  texts_.reserve(event.arguments.size() + 1);
  const auto terminated = [&](std::string_view text) { return texts_.emplace_back(text).c_str(); };
  for (const Argument& argument : event.arguments) {
    keys_.push_back(Text(argument.key));
    if (const auto* integer = std::get_if<int64_t>(&argument.value)) {
      args_.push_back(isoprof_arg_int(0, *integer));
    } else if (const auto* real = std::get_if<double>(&argument.value)) {
      args_.push_back(isoprof_arg_float(0, *real));
    } else {
      args_.push_back(
          isoprof_arg_string(0, terminated(std::get<std::string_view>(argument.value))));
    }
  }
  const Thread thread = definitions_.ThreadOf(event.thread);
  return {.size = sizeof(isoprof_event),
          .kind = static_cast<uint32_t>(event.kind),
          .tid = thread.tid,
          .time_ns = event.time_ns,
          .duration_ns = event.duration_ns,
          .isolate = definitions_.IsolateOf(event.isolate).handle,
          .isolate_name = Text(definitions_.IsolateOf(event.isolate).name),
          .thread_name = Text(thread.name),
          .stream = Text(event.stream),
          .name = event.name != 0 ? Text(event.name) : terminated(event.text),
          .async_id = event.async_id,
          .value = event.value,
          .arg_keys = keys_.data(),
          .args = args_.data(),
          .arg_count = args_.size(),
          .unfinished = event.unfinished};
}

}  // namespace isoprof
