// What protozero builds a packet in. It adds single bytes, which std::string is slow to take.
#pragma once

#include <algorithm>
#include <cstring>
#include <protozero/basic_pbf_builder.hpp>
#include <protozero/buffer_tmpl.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "compat/compiler.h"

namespace isoprof {

class PacketBuffer {
 public:
  std::string_view bytes() const { return {room_.data(), size()}; }
  size_t size() const { return static_cast<size_t>(next_ - room_.data()); }
  char* at(size_t position) { return room_.data() + position; }
  // protozero calls it by this name.
  void push_back(char byte) { *Extend(1) = byte; }  // NOLINT(readability-identifier-naming)
  void CutTo(size_t size) { next_ = at(size); }

  // Returns where so many more bytes go.
  char* Extend(size_t count) {
    if (static_cast<size_t>(end_ - next_) < count) [[unlikely]]
      Grow(count);
    return std::exchange(next_, next_ + count);
  }

 private:
  ISOPROF_NOINLINE void Grow(size_t count) {
    const size_t used = size();
    room_.resize(2 * (used + count));
    next_ = at(used);
    end_ = at(room_.size());
  }

  std::vector<char> room_;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

template <typename Message>
using Builder = protozero::basic_pbf_builder<PacketBuffer, Message>;

}  // namespace isoprof

template <>
struct protozero::buffer_customization<isoprof::PacketBuffer> {
  using Buffer = isoprof::PacketBuffer;

  static size_t size(const Buffer* buffer) { return buffer->size(); }
  static char* at_pos(Buffer* buffer, size_t position) { return buffer->at(position); }
  static void resize(Buffer* buffer, size_t size) { buffer->CutTo(size); }
  static void reserve_additional(Buffer*, size_t) {}
  static void push_back(Buffer* buffer, char byte) { buffer->push_back(byte); }
  static void append(Buffer* buffer, const char* bytes, size_t count) {
    std::copy_n(bytes, count, buffer->Extend(count));
  }
  static void append_zeros(Buffer* buffer, size_t count) {
    std::fill_n(buffer->Extend(count), count, 0);
  }
  static void erase_range(Buffer* buffer, size_t from, size_t to) {
    std::memmove(buffer->at(from), buffer->at(to), buffer->size() - to);
    buffer->CutTo(buffer->size() - (to - from));
  }
};
