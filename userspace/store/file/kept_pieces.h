// Keeps the first pieces of a sequence in a scratch store, so that they need not be made again. It
// is only an aid: after any failure, it keeps nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace isoprof {

class KeptPieces {
 public:
  // Without `scratch`, it keeps nothing.
  explicit KeptPieces(ScratchFactory scratch) : make_store_(std::move(scratch)) {}

  // Ignores all but the piece that follows those that it has.
  void Add(size_t number, std::string_view piece) {
    if (!make_store_ || number + 1 != bounds_.size()) return;
    if (!store_) {
      Result<std::unique_ptr<ByteStore>> made = make_store_();
      if (!made.ok()) return GiveUp();
      store_ = std::move(*made);
      // The disk may be needed for sorting, and for the outputs.
      most_bytes_ = std::min(store_->Room() / 16, uint64_t{1} << 30);
    }
    if (bounds_.back() + piece.size() > most_bytes_) return;
    if (!store_->Write(piece).ok()) return GiveUp();
    bounds_.push_back(bounds_.back() + piece.size());
  }

  bool Read(size_t number, std::string& piece) const {
    if (number + 1 >= bounds_.size()) return false;
    piece.resize(bounds_[number + 1] - bounds_[number]);
    const Result<size_t> size = store_->ReadAt(bounds_[number], piece);
    return size.ok() && *size == piece.size();
  }

 private:
  void GiveUp() { *this = KeptPieces(nullptr); }

  ScratchFactory make_store_;
  std::unique_ptr<ByteStore> store_;
  uint64_t most_bytes_ = 0;
  std::vector<uint64_t> bounds_{0};
};

}  // namespace isoprof
