#include "report/json_writer.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace isoprof {
namespace {

std::string Nested(JsonWriter::Style style) {
  std::string text;
  JsonWriter json(text, style);
  json.BeginObject(JsonWriter::Layout::kLineEach).Member("yes", true);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  json.BeginObject().Member("a", -1).Key("b").Null().EndObject();
  json.List(std::vector{0.5, 2.0}).BeginList().EndList();
  json.EndList().EndObject();
  return text;
}

TEST(JsonWriter, PutsInCommasAndLines) {
  EXPECT_EQ(Nested(JsonWriter::Style::kSpaced), R"({
  "yes": true,
  "rows": [
    {"a": -1, "b": null},
    [0.5, 2],
    []
  ]
})");
  EXPECT_EQ(Nested(JsonWriter::Style::kCompact),
            "{\n\"yes\":true,\n\"rows\":[\n{\"a\":-1,\"b\":null},\n[0.5,2],\n[]\n]\n}");
}

TEST(JsonWriter, EscapesKeysAndValues) {
  const std::string odd = "\"\\\n</é\xff";
  const std::string escaped = R"("\"\\\u000a\u003c/é�")";
  std::string text;
  JsonWriter(text).BeginObject().Member(odd, odd).EndObject();
  EXPECT_EQ(text, "{" + escaped + ":" + escaped + "}");
}

TEST(JsonWriter, QuotesTheNumbersThatAReaderWouldLose) {
  std::string text;
  JsonWriter json(text);
  json.ExactInteger(9007199254740991).ExactInteger(-9007199254740992).Value(UINT64_MAX);
  json.Value(std::nan("")).Rounded(-HUGE_VAL, 2).Rounded(0.126, 2);
  EXPECT_EQ(text,
            R"(9007199254740991,"-9007199254740992",18446744073709551615,"NaN","-Infinity",0.13)");
}

TEST(JsonWriter, GoesOnAfterItsTextIsTakenAndJoinsGatheredItems) {
  std::string items;
  JsonWriter(items).Value(2);
  JsonWriter(items).Value("three");
  std::string text;
  JsonWriter json(text);
  json.BeginList().Value(1);
  text.clear();
  json.AddItems(items).AddItems("").EndList();
  EXPECT_EQ(text, R"(,2,"three"])");
}

}  // namespace
}  // namespace isoprof
