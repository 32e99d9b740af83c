#include "export/folded/folded.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "export/shared/buffered_output.h"
#include "export/shared/frame_tree.h"

namespace isoprof {
namespace {

// Gives one label to all that reads the same, such as the [unknown] frames of all kinds.
class FrameNames {
 public:
  FrameTree::Label Add(std::string_view name, FrameKind kind = FrameKind::kMarker) {
    std::string text = Printable(Trim(name).empty() ? kUnknownFrame : name);
    std::replace(text.begin(), text.end(), ';', ':');  // the format has no escapes
    if (kind == FrameKind::kKernel) text += "_[k]";
    const auto [entry, is_new] =
        labels_.try_emplace(std::move(text), static_cast<FrameTree::Label>(names_.size()));
    if (is_new) names_.push_back(entry->first);
    return entry->second;
  }

  std::string_view operator[](FrameTree::Label label) const { return names_[label]; }

 private:
  std::unordered_map<std::string, FrameTree::Label> labels_;
  std::vector<std::string_view> names_;
};

}  // namespace

Status WriteFolded(const Profile& profile, ByteSink& sink) {
  FrameNames names;
  std::vector<FrameTree::Label> labels;
  for (const ProfileFunction& function : profile.tables().functions) {
    labels.push_back(names.Add(profile.String(function.label), function.kind));
  }
  FrameTree tree(profile.tables(), std::move(labels));
  const FrameTree::NodeId root = tree.AddRoot();
  const FrameTree::NodeId unknown = tree.Child(root, names.Add(kUnknownFrame));

  std::vector<int64_t> weights;
  const auto add = [&](FrameTree::NodeId node, int64_t weight) {
    weights.resize(tree.next_id());
    weights[node == root ? unknown : node] += weight;
  };
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    add(tree.Descend(root, sample.stack), sample.weight);
  }}));
  add(tree.Child(root, names.Add(kLostFrame)), profile.totals().lost_weight);

  const int64_t step = profile.info().measure.is_time() ? kMicrosecond : 1;
  BufferedOutput out(sink);
  std::vector<FrameTree::Label> path;
  for (FrameTree::NodeId leaf = root; leaf < tree.next_id(); ++leaf) {
    const int64_t rounded = (weights[leaf] + step / 2) / step;
    if (rounded <= 0) continue;
    for (FrameTree::NodeId id = leaf; id != root; id = tree.node(id).parent) {
      path.push_back(tree.node(id).label);
    }
    for (; !path.empty(); path.pop_back()) {
      out.Next().append(names[path.back()]) += path.size() > 1 ? ';' : ' ';
    }
    out.Next().append(std::to_string(rounded)) += '\n';
  }
  return out.Finish();
}

}  // namespace isoprof
