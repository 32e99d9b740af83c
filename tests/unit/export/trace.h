// Reads a Chrome trace as a viewer does, and checks the rules that hold for every trace.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "tests/unit/export/exported.h"

namespace isoprof {

using nlohmann::json;
using Times = std::map<std::string, int64_t>;  // microseconds by "TRACK;root;...;leaf"

class Trace {
 public:
  explicit Trace(const RecordSource& source, ExportOptions options = {})
      : exported(ExportOf(source, Format::kChrome, options)),
        events_(json::parse(exported.bytes).at("traceEvents")) {
    for (const json& event : events_) {
      for (const char* key : {"name", "ph", "cat", "pid", "tid", "ts"}) {
        EXPECT_TRUE(event.contains(key)) << event;
      }
      EXPECT_TRUE(event["ph"] == "M" || event["ts"] > 0) << event;
      if (event["name"] == "thread_name") names_[Key(event)] = event["args"]["name"];
    }
    for (const json& event : Phase("P")) ReadProfile(event);
    std::map<int, double> covered_us;
    for (const json& span : Phase("X", "isoprof")) covered_us[span["pid"]] = span["dur"];
    for (const auto& [key, lane] : lanes_) {
      EXPECT_EQ(lane.path, TrackName(lane.profile) + ";(idle)");
      EXPECT_GE(covered_us[lane.profile["pid"]], lane.now_us);
    }
  }

  json Phase(const std::string& phase, const std::string& category = "") const {
    json found = json::array();
    for (const json& event : events_) {
      if (event["ph"] == phase && (category.empty() || event["cat"] == category)) found += event;
    }
    return found;
  }
  std::string TrackName(const json& event) const { return names_.at(Key(event)); }

  Exported exported;
  Times times;
  Times first_us;
  std::multimap<std::string, int64_t> starts_us;

 private:
  struct Lane {
    json profile;
    std::map<int, std::string> paths;
    std::string path;
    int64_t now_us = 0;
  };

  static std::string Key(const json& event) {
    return event["pid"].dump() + "/" + event["tid"].dump();
  }

  void ReadProfile(const json& event) {
    Lane& lane = lanes_[Key(event)];
    const json& data = event["args"]["data"];
    if (event["name"] == "Profile") {
      EXPECT_TRUE(lane.profile.is_null());
      EXPECT_TRUE(ids_.insert(event["id"].dump()).second);
      EXPECT_EQ(data["startTime"], event["ts"]);
      lane = {.profile = event, .now_us = event["ts"].get<int64_t>()};
      return;
    }
    EXPECT_EQ(event["id"], lane.profile.at("id"));
    EXPECT_FALSE(data.contains("startTime"));
    for (const json& node : data["cpuProfile"]["nodes"]) {
      const std::string name = node["callFrame"]["functionName"];
      const int id = node["id"];
      EXPECT_TRUE(id == 1 ? name == "(root)" : ids_.insert(std::to_string(id)).second);
      lane.paths[id] = id == 1 ? TrackName(event) : lane.paths.at(node["parent"]) + ";" + name;
    }
    for (size_t i = 0; i < data["timeDeltas"].size(); ++i) {
      const int64_t delta_us = data["timeDeltas"][i];
      EXPECT_GE(delta_us, 0);
      if (!lane.path.empty() && !lane.path.ends_with("(idle)")) times[lane.path] += delta_us;
      lane.now_us += delta_us;
      lane.path = lane.paths.at(data["cpuProfile"]["samples"].at(i));
      first_us.emplace(lane.path, lane.now_us);
      starts_us.emplace(lane.path, lane.now_us);
    }
  }

  json events_;
  std::map<std::string, std::string> names_;
  std::map<std::string, Lane> lanes_;
  std::set<std::string> ids_;
};

}  // namespace isoprof
